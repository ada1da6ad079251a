{#
    A column that is measured itself, from `cohort`, `uses`, `activity` and `unknown_windows`. No events is
    zero where each window is complete, or open if `is_early`. Anything else is unknown.
#}
{% macro measured_value(column, attributes, is_early=false) -%}
    {%- set value = liftmart.attribute_of(column, attributes) if column.attribute else 'coalesce(activity.' ~ column.sql ~ ', 0)' -%}
    case
        when uses.{{ column.metric_sql }}
            {{- ' and ' ~ liftmart.place_of('cohort') ~ ' is null' if column.is_past and column.readings and liftmart.has_switchbacks() }}
            {%- for window in column.readings | map(attribute='window.name') | unique %}
            and {{ 'coalesce(unknown_windows.' ~ window ~ ", 'open') = 'open'" if is_early else 'unknown_windows.' ~ window ~ ' is null' }}
            {%- endfor %}
            then {{ liftmart.threshold(column, value) }}
    end
{%- endmacro %}


{# A column before its own cap, from `measured` and `caps`. A ratio's cap takes the place of its part's. #}
{% macro uncapped_value(column) -%}
    {%- if column.part -%}
        case
            when measured.{{ column.leaves | map(attribute='sql') | unique(case_sensitive=true) | join(' is not null and measured.') }} is not null
                then {{ liftmart.uncapped_value(column.part) }}
        end
    {%- elif column.addends -%}
        {%- set total = [liftmart.number(column.constant)] -%}
        {%- for addend in column.addends -%}
            {%- do total.append(liftmart.number(addend.weight) ~ ' * ' ~ liftmart.capped_value(addend.column)) -%}
        {%- endfor -%}
        {{ liftmart.threshold(column, '(' ~ total | join(' + ') ~ ')') }}
    {%- else -%}
        measured.{{ column.sql }}
    {%- endif -%}
{%- endmacro %}


{% macro capped_value(column) %}
    {% set value = liftmart.uncapped_value(column) %}
    {{ return(liftmart.capped(value, 'caps.' ~ column.sql) if column.cap else value) }}
{% endmacro %}


{# A column's last step, which needs `uses` too. #}
{% macro final_value(column) %}
    {% if not column.is_measured %}
        {{ return('null' if column.leaves else 'measured.' ~ column.sql) }}
    {% endif %}
    {% set value = liftmart.capped_value(column) %}
    {{ return('case when uses.' ~ column.metric_sql ~ ' then ' ~ value ~ ' end' if column.leaves else value) }}
{% endmacro %}


{# A cap limits a value's size, whatever its sign. #}
{% macro capped(value, cap) -%}
    case when abs({{ value }}) > {{ cap }} then sign({{ value }}) * {{ cap }} else {{ value }} end
{%- endmacro %}


{# What a value must reach for `at_least`. The allowance is for rounding, so that ten times 0.1 reaches 1. #}
{% macro bar_of(column) %}
    {{ return(none if column.at_least is none else column.at_least | float - (column.at_least | float | abs) * 1e-12) }}
{% endmacro %}


{% macro threshold(column, value) %}
    {% if column.at_least is none %}
        {{ return(liftmart.cast(value, column.kind)) }}
    {% endif %}
    {{ return(liftmart.one_if(value ~ ' >= ' ~ '%.17e' | format(liftmart.bar_of(column)))) }}
{% endmacro %}


{# The cohort's column that a metric with `column` reads. #}
{% macro attribute_of(column, attributes) %}
    {% set found = liftmart.find_column(attributes, column.attribute) %}
    {% if execute and not found %}
        {% do liftmart.refuse('metrics.' ~ column.metric, 'neither the ledger nor profiles has a column ' ~ column.attribute ~ '.') %}
    {% endif %}
    {{ return('cohort.' ~ (found.sql if found else 'unread')) }}
{% endmacro %}
