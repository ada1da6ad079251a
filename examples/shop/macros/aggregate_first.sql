{# The value of the earliest event. `value` is NULL outside the window, and arg_min skips NULLs. #}
{% macro default__aggregate_first(value, event) -%}
    arg_min({{ value }}, {{ event.occurred_at }})
{%- endmacro %}
