{#
    How a profile's events in one window become one number. Each aggregate is a dispatched macro,
    so a project adds its own as default__aggregate_<name>(value, event).

    value               NULL on every event that the metric does not count
    event.occurred_at   the event's time, in UTC
    event.day           its day in the window, from 0 to event.last_day
#}
{% macro aggregate(name, value, event) %}
    {# dbt's parser accepts only constant names in a direct call of adapter.dispatch. #}
    {% set dispatch = adapter.dispatch %}
    {{ return(dispatch('aggregate_' ~ name, 'liftmart')(value, event)) }}
{% endmacro %}

{# The `event` of a window, in int_liftmart__activity. A window's days begin at its anchor's time of day. #}
{% macro event_in(window) %}
    {% set since = ('events.since_exposure' if window.opens < 0 else 'events.since_anchor') ~ ' - (' ~ window.opens // 86400 * 86400000000 ~ ')' %}
    {{ return({
        'occurred_at': 'events.occurred_at',
        'day': liftmart.quotient('(' ~ since ~ ')', 86400000000),
        'last_day': 3661 if window.closes is none else (window.closes - window.opens) // 86400 + 1,
    }) }}
{% endmacro %}

{% macro default__aggregate_count(value, event) -%}
    count({{ value }})
{%- endmacro %}

{% macro default__aggregate_any(value, event) -%}
    max({{ value }})
{%- endmacro %}

{% macro default__aggregate_sum(value, event) -%}
    sum({{ value }})
{%- endmacro %}

{% macro default__aggregate_max(value, event) -%}
    max({{ value }})
{%- endmacro %}

{% macro default__aggregate_distinct(value, event) -%}
    {{ liftmart.count_distinct(value) }}
{%- endmacro %}

{% macro default__aggregate_active_days(value, event) -%}
    {%- set day = 'case when ' ~ value ~ ' is not null then ' ~ event.day ~ ' end' -%}
    {{ liftmart.count_distinct_small(day) if event.last_day <= 62 else liftmart.count_distinct(day) }}
{%- endmacro %}
