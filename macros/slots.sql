{#
    Every experiment and metric goes through the same SQL, so covariates take numbered slots: first the
    metric's own past, or a ratio's two, and then those that the experiment lists.
#}
{% macro slots() %}
    {% set has_ratios = liftmart.setting('metrics', {}).values() | selectattr('numerator') | list %}
    {% set n_pasts = 2 if has_ratios else 1 %}
    {% set covariates, numbers = range(1, n_pasts + liftmart.longest_list('covariates') + 1) | list, ['outcome', 'denominator'] %}
    {% for slot in covariates %}
        {% do numbers.append('covariate_' ~ slot) %}
    {% endfor %}
    {{ return({
        'n_pasts': n_pasts,
        'covariates': covariates,
        'segments': range(1, liftmart.longest_list('segments') + 1) | list,
        'numbers': numbers,
        'terms': numbers[:2] + ['exposure'] + numbers[2:],
    }) }}
{% endmacro %}


{# The lower triangle of a matrix of these names, row by row. #}
{% macro lower_triangle(names) %}
    {% set pairs = [] %}
    {% for row in names %}
        {% for column in names[:loop.index] %}
            {% do pairs.append((row, column)) %}
        {% endfor %}
    {% endfor %}
    {{ return(pairs) }}
{% endmacro %}


{# For each metric that may be listed, the columns of experiment_profiles that fill its own slots. #}
{% macro outcome_columns() %}
    {% set columns, found, n_pasts = liftmart.metric_columns(), {}, liftmart.slots().n_pasts %}
    {% set pasts = dict(zip(columns | selectattr('is_past') | map(attribute='metric'), columns | selectattr('is_past') | map(attribute='sql'))) %}
    {% for metric, own in columns | selectattr('is_measured') | rejectattr('is_past') | groupby('metric') or [('', [{}])] %}
        {% set parts = own[0].parts or own %}
        {% set filled = {'outcome_value': own[0].sql, 'denominator': own[1].sql if own[0].parts else none} %}
        {% for slot in range(n_pasts) %}
            {% do filled.update({'past_' ~ loop.index: pasts.get(parts[slot].metric) if slot < parts | length else none}) %}
        {% endfor %}
        {% do found.update({metric: {}}) %}
        {% for name, sql in filled.items() %}
            {% do found[metric].update({name: liftmart.cast(sql or 'null', 'number')}) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# The same columns under names that nothing else in a query can have. #}
{% macro renamed(columns) %}
    {% set found = [] %}
    {% for column in columns %}
        {% do found.append(liftmart.with_number(dict(column, sql='liftmart_' ~ liftmart.slug([column.key])))) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro has_layouts() %}
    {{ return(liftmart.longest_list('cluster') + liftmart.longest_list('strata') + liftmart.longest_list('phases') > 0) }}
{% endmacro %}
