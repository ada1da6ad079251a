{# The outcome columns that some experiment has open windows of. A run lists the rest as `settled_metrics`. #}
{% macro columns_so_far() %}
    {% set settled = liftmart.setting('settled_metrics', []) %}
    {{ return(liftmart.numbered_columns('so_far') | rejectattr('is_past') | rejectattr('metric', 'in', settled) | list) }}
{% endmacro %}


{# The metrics that an experiment follows day by day. #}
{% macro followed_by(experiment) %}
    {{ return([] if experiment.get('switchback') else experiment.get('by_day', experiment.get('primary', []) + experiment.get('guardrails', []))) }}
{% endmacro %}


{#
    What their days are summed from: each a `source` column that aggregates events, with its weight. A day
    needs events to count, and a profile that has none that day must be at 0.
#}
{% macro followed_columns() %}
    {% set names, found, metrics = {}, [], liftmart.setting('metrics', {}) %}
    {% for experiment in liftmart.setting('experiments', {}).values() %}
        {% do names.update(names.fromkeys(liftmart.followed_by(experiment))) %}
    {% endfor %}
    {% for metric, columns in liftmart.metric_columns() | selectattr('is_measured') | rejectattr('is_past') | groupby('metric', case_sensitive=true)
        if metric in names and not (metrics[metric].get('quantile') or metrics[metric].get('event_quantile')) %}
        {% set own = [] %}
        {% for column in columns %}
            {% do own.extend(liftmart.daily_addends(column.part or column, column, 1)) %}
        {% endfor %}
        {% for addend in own if none not in own %}
            {% do found.append(dict(addend, place=found | length + 1, is_first=loop.first)) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Those of one column, with none for any that has no days. `capped` is the column whose cap it takes. #}
{% macro daily_addends(column, capped, weight) %}
    {% set found = [] %}
    {% if column.addends and not (column.constant or capped.cap or column.at_least is not none) %}
        {% for addend in column.addends %}
            {% for own in liftmart.daily_addends(addend.column, addend.column, weight * addend.weight) %}
                {% do found.append(own and dict(own, metric=capped.metric, term=capped.term)) %}
            {% endfor %}
        {% endfor %}
    {% elif column.aggregate and (column.at_least is none or column.at_least > 0) and liftmart.aggregate_of(column).if_empty == 0 %}
        {% set input = column.readings[0].input %}
        {% do found.append({
            'metric': capped.metric, 'term': capped.term, 'weight': weight, 'source': dict(column, input=input),
            'method': column.aggregate ~ '_of_' ~ input.kind, 'cap': capped.cap, 'value': 'caps.' ~ capped.sql,
        }) %}
    {% endif %}
    {{ return(found or [none]) }}
{% endmacro %}


{# The sums that give a period its moments. Each letter is a factor: y for the outcome, and d for its denominator. #}
{% macro period_products() %}
    {{ return(['y', 'd', 'yy', 'yd', 'dd', 'yyy', 'yyd', 'ydd', 'ddd']) }}
{% endmacro %}
