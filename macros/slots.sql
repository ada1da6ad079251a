{#
    Every experiment and metric goes through the same SQL, so covariates take numbered slots: first the
    metric's own past, or a ratio's two, then any longer pasts, and then those that the experiment lists.
#}
{% macro slots() %}
    {% set metrics = liftmart.setting('metrics', {}).values() %}
    {% set n_parts = 2 if metrics | selectattr('numerator') | list or 'mean' in metrics | map(attribute='aggregate') else 1 %}
    {% set n_pasts = n_parts * (3 if metrics | selectattr('lookback') | list else 1) %}
    {% set covariates, numbers = range(1, n_pasts + liftmart.longest_list('covariates') + 1) | list, ['outcome', 'denominator'] %}
    {% for slot in covariates %}
        {% do numbers.append('covariate_' ~ slot) %}
    {% endfor %}
    {{ return({
        'n_parts': n_parts,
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


{# The metric columns of experiment_profiles that have values. Each is known by its `place` among them. #}
{% macro numbered_columns(relation='profiles') %}
    {% set found = [] %}
    {% for column in liftmart.metric_columns() if column.is_measured %}
        {% do found.append(dict(column, place=loop.index, value=relation ~ '.' ~ column.sql)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# The value of whichever column has the place in `chosen`. Halving the list keeps this quick for hundreds. #}
{% macro choose(chosen, columns) -%}
    {%- set half = columns | length // 2 -%}
    {%- if half > 1 -%}
        case when {{ chosen }} < {{ columns[half].place }} then {{ liftmart.choose(chosen, columns[:half]) }}
        else {{ liftmart.choose(chosen, columns[half:]) }} end
    {%- else -%}
        case {% for column in columns %}when {{ chosen }} = {{ column.place }} then {{ column.value }} {% else %}when false then 0 {% endfor %}end
    {%- endif -%}
{%- endmacro %}


{# Columns under names that nothing else in a query can have. #}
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
