{# The outcome columns that some experiment has open windows of. A run lists the rest as `settled_metrics`. #}
{% macro columns_so_far() %}
    {% set settled = liftmart.setting('settled_metrics', []) %}
    {{ return(liftmart.numbered_columns('so_far') | rejectattr('is_past') | rejectattr('metric', 'in', settled) | list) }}
{% endmacro %}


{# The metrics that an experiment follows day by day. #}
{% macro followed_by(experiment) %}
    {{ return(experiment.get('by_day', experiment.get('primary', []) + experiment.get('guardrails', []))) }}
{% endmacro %}


{#
    Their outcome columns, each with the `source` that it aggregates. A day needs events to count, and
    a profile that has none that day must be at 0.
#}
{% macro followed_columns() %}
    {% set names, found, metrics = {}, [], liftmart.setting('metrics', {}) %}
    {% for experiment in liftmart.setting('experiments', {}).values() %}
        {% do names.update(names.fromkeys(liftmart.followed_by(experiment))) %}
    {% endfor %}
    {% for column in liftmart.numbered_columns('caps') if column.metric in names and not column.is_past %}
        {% set parts, source = column.parts or [column], column.part or column %}
        {% set lack = parts | rejectattr('input') | list + parts | rejectattr('at_least', 'none') | selectattr('at_least', 'le', 0) | list %}
        {% if not (lack or metrics[column.metric].get('quantile')) %}
            {% do found.append(dict(column, source=source, method=source.aggregate ~ '_of_' ~ source.input.kind)) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# The sums that give a period its moments. Each letter is a factor: y for the outcome, and d for its denominator. #}
{% macro period_products() %}
    {{ return(['y', 'd', 'yy', 'yd', 'dd', 'yyy', 'yyd', 'ydd', 'ddd']) }}
{% endmacro %}
