{#
    How a profile's events in one window become one number.
    `value` is NULL on events that do not count, and `day` numbers the days from assignment.
#}
{% macro aggregate(name, value, day) %}
    {{ return(adapter.dispatch('aggregate', 'liftmart')(name, value, day)) }}
{% endmacro %}

{% macro default__aggregate(name, value, day) %}
    {% set aggregates = {
        'count': 'count(' ~ value ~ ')',
        'any': 'max(' ~ value ~ ')',
        'sum': 'sum(' ~ value ~ ')',
        'max': 'max(' ~ value ~ ')',
        'distinct': 'count(distinct ' ~ value ~ ')',
        'active_days': 'count(distinct case when ' ~ value ~ ' is not null then ' ~ day ~ ' end)',
    } %}
    {% if name not in aggregates %}
        {% do liftmart.refuse(name ~ ' is not an aggregate. Use one of: ' ~ aggregates | join(', ')) %}
    {% endif %}
    {{ return(aggregates[name]) }}
{% endmacro %}


{% macro input_kind(metric) %}
    {% if not metric.get('value') %}
        {{ return('integer') }}
    {% endif %}
    {{ return('text' if metric.aggregate == 'distinct' else 'number') }}
{% endmacro %}


{# Applies `at_least`. The allowance is for rounding, so that ten times 0.1 reaches 1. #}
{% macro threshold(metric, value) %}
    {% if metric.get('at_least') is none %}
        {{ return(value) }}
    {% endif %}
    {% set bar = metric.at_least | float %}
    {{ return(liftmart.cast(value ~ ' >= ' ~ '%.17e' | format(bar - (bar | abs) * 1e-12), 'integer')) }}
{% endmacro %}


{# An attribute's name in experiment_profiles, where metrics come first. None if a metric stands for it. #}
{% macro mart_name(attribute) %}
    {% set lowered = attribute | lower %}
    {% for name, metric in liftmart.setting('metrics', {}).items()
        if lowered == name | lower or lowered == 'pre_' ~ name | lower and (metric.get('log') or metric.get('pre_column')) %}
        {% set origin = metric.get('column' if lowered == name | lower else 'pre_column', '') %}
        {{ return(none if origin | lower == lowered and metric.get('at_least') is none else attribute ~ '_attribute') }}
    {% endfor %}
    {{ return(attribute) }}
{% endmacro %}


{% macro cohort_column(attributes, name) %}
    {% set column = liftmart.find_column(attributes, name) %}
    {% if execute and not column %}
        {% do liftmart.refuse('neither the ledger nor profiles has a column ' ~ name ~ '.') %}
    {% endif %}
    {{ return(column) }}
{% endmacro %}
