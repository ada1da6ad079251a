{# Applies `at_least`. The allowance is for rounding, so that ten times 0.1 reaches 1. #}
{% macro threshold(metric, value) %}
    {% if metric.get('at_least') is none %}
        {{ return(value) }}
    {% endif %}
    {% set bar = metric.at_least | float %}
    {{ return(liftmart.one_if(value ~ ' >= ' ~ '%.17e' | format(bar - (bar | abs) * 1e-12))) }}
{% endmacro %}


{# A cap limits a value's size, whatever its sign. #}
{% macro capped(value, cap) -%}
    case when abs({{ value }}) > {{ cap }} then sign({{ value }}) * {{ cap }} else {{ value }} end
{%- endmacro %}


{# The metric columns of experiment_profiles: each one's value before any cap, its cap and its windows. #}
{% macro metric_columns() %}
    {% set metrics = liftmart.setting('metrics', {}) %}
    {% set columns = [] %}
    {% for name, metric in metrics.items() if not metric.get('numerator') %}
        {% set windows = liftmart.windows_of(metric) if metric.get('log') else [] %}
        {% for column in [name] + (['pre_' ~ name] if liftmart.has_own_covariate(metric) else []) %}
            {% do columns.append({
                'number': columns | length,
                'metric': name,
                'is_past': not loop.first,
                'name': liftmart.quoted(column),
                'sql': liftmart.quoted(column),
                'cap': metric.get('cap'),
                'windows': windows[loop.index0:loop.index],
            }) %}
        {% endfor %}
    {% endfor %}
    {% for metric in liftmart.ratio_metrics() %}
        {% for part, other in [('numerator', 'denominator'), ('denominator', 'numerator')] %}
            {% do columns.append({
                'number': columns | length,
                'metric': metric.name,
                'is_past': false,
                'name': liftmart.quoted(metric.name ~ '_' ~ part),
                'sql': 'case when ' ~ liftmart.quoted(metric[other]) ~ ' is not null then ' ~ liftmart.quoted(metric[part]) ~ ' end',
                'cap': metric.get('cap') or metrics[metric[part]].get('cap'),
                'windows': liftmart.outcome_windows(metric.name),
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
    {% set metrics, found = liftmart.setting('metrics'), [] %}
    {% for part in liftmart.parts_of(name) | unique(case_sensitive=true) if metrics[part].get('log') %}
        {% do found.append(liftmart.windows_of(metrics[part])[0]) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Whether it is known when a metric stops being measured. #}
{% macro is_windowed(name) %}
    {{ return(liftmart.outcome_windows(name) | length == liftmart.parts_of(name) | unique | list | length) }}
{% endmacro %}


{# An attribute as the text of a stratum, segment or cluster. #}
{% macro label(attributes, name) %}
    {% set column = liftmart.cohort_column(attributes, name) %}
    {{ return(liftmart.as_text(dict(column, sql=liftmart.quoted(column.name)))) }}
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
    {{ return(column or {'name': name, 'kind': 'text', 'sql': name}) }}
{% endmacro %}
