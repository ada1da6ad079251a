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


{# The metric columns of experiment_profiles: each one's value before any cap, and its cap. #}
{% macro metric_columns() %}
    {% set metrics = liftmart.setting('metrics', {}) %}
    {% set columns = [] %}
    {% for name, metric in metrics.items() if not metric.get('numerator') %}
        {% for column in [name] + (['pre_' ~ name] if liftmart.has_own_covariate(metric) else []) %}
            {% do columns.append({'name': liftmart.quoted(column), 'sql': liftmart.quoted(column), 'cap': metric.get('cap')}) %}
        {% endfor %}
    {% endfor %}
    {% for metric in liftmart.ratio_metrics() %}
        {% for part, other in [('numerator', 'denominator'), ('denominator', 'numerator')] %}
            {% do columns.append({
                'name': liftmart.quoted(metric.name ~ '_' ~ part),
                'sql': 'case when ' ~ liftmart.quoted(metric[other]) ~ ' is not null then ' ~ liftmart.quoted(metric[part]) ~ ' end',
                'cap': metric.get('cap') or metrics[metric[part]].get('cap'),
            }) %}
        {% endfor %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{% macro has_own_covariate(metric) %}
    {{ return(metric.get('log') or metric.get('pre_column')) }}
{% endmacro %}


{# The metrics that one is made of: a ratio's two, or itself. #}
{% macro parts_of(name) %}
    {% set metric = liftmart.setting('metrics')[name] %}
    {{ return([metric.numerator, metric.denominator] if metric.get('numerator') else [name]) }}
{% endmacro %}


{% macro outcome_windows(name) %}
    {% set parts = liftmart.log_metrics() | selectattr('name', 'in', liftmart.parts_of(name)) %}
    {{ return(parts | map(attribute='measures.0.window') | list) }}
{% endmacro %}


{# An attribute as the text of a stratum, segment or cluster. #}
{% macro label(attributes, name) %}
    {% set column = liftmart.cohort_column(attributes, name) %}
    {% set text = liftmart.cast(liftmart.quoted(column.name), 'text') %}
    {{ return(liftmart.without(text, '[.]0+$') if column.kind == 'number' else text) }}
{% endmacro %}


{# An attribute's name in experiment_profiles, where metrics come first. None if a metric stands for it. #}
{% macro mart_name(attribute) %}
    {% set lowered = attribute | lower %}
    {% for metric in liftmart.ratio_metrics() if lowered in [metric.name | lower ~ '_numerator', metric.name | lower ~ '_denominator'] %}
        {{ return(attribute ~ '_attribute') }}
    {% endfor %}
    {% for name, metric in liftmart.setting('metrics', {}).items()
        if lowered == name | lower or lowered == 'pre_' ~ name | lower and liftmart.has_own_covariate(metric) %}
        {% set origin = metric.get('column' if lowered == name | lower else 'pre_column', '') %}
        {{ return(none if origin | lower == lowered and metric.get('at_least') is none and not metric.get('cap') else attribute ~ '_attribute') }}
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
