{#
    How a profile's events in one window become one number. Each aggregate is a dispatched macro,
    so a project adds its own as default__aggregate_<name>(value, event).

    value               NULL on every event that the metric does not count
    event.occurred_at   the event's time, in UTC
    event.day           its day in the window, from 0 to event.last_day
    event.days_in       the days, with their fraction, since the window opened
    event.window_days   the window's length, for if_empty alone

    It returns SQL, or a dict of that `sql` and `if_empty`: the value of a profile with no events, if that is not 0.
#}
{% macro aggregate(name, value, event) %}
    {# dbt's parser accepts only constant names in a direct call of adapter.dispatch. #}
    {% set dispatch = adapter.dispatch %}
    {% set found = dispatch('aggregate_' ~ name, 'liftmart')(value, event) %}
    {% if found is not string and (not found.sql or found.if_empty | default(none) | lower in ['none', 'null']) %}
        {% do liftmart.refuse('', 'aggregate_' ~ name ~ ' must return SQL, or a dict of its sql and its if_empty, which is a number.') %}
    {% endif %}
    {{ return({'sql': found, 'if_empty': 0} if found is string else found) }}
{% endmacro %}

{# A column's aggregate, in int_liftmart__activity. A window's days begin at its anchor's time of day. #}
{% macro aggregate_of(column) %}
    {% set input, window = column.readings[0].input, column.readings[0].window %}
    {% set elapsed = 'events.since_exposure' if window.opens < 0 else 'events.since_anchor' %}
    {% set day = liftmart.quotient('(' ~ elapsed ~ ' - (' ~ window.opens // 86400 * 86400000000 ~ '))', 86400000000) %}
    {{ return(liftmart.aggregate(
        column.aggregate,
        'case when events.' ~ input.filter ~ ' and events.' ~ window.name ~ ' then ' ~ ('events.' ~ input.column if input.column else 1) ~ ' end',
        {
            'occurred_at': 'events.occurred_at',
            'day': day,
            'last_day': 3661 if window.closes is none else (window.closes - window.opens) // 86400 + 1,
            'days_in': 'case when events.is_date_only then ' ~ day ~ ' else (' ~ elapsed ~ ' - (' ~ window.opens * 1000000 ~ ')) / ' ~ liftmart.cast('864e8', 'number') ~ ' end',
            'window_days': 'profiles.days_' ~ window.name,
        }
    )) }}
{% endmacro %}

{#
    DuckDB spends as long on an event that a metric skips as on one that it counts. So there, metrics that
    share a filter are aggregated as a block, which sees only its own events. With 200 metrics that is
    several times as fast. Other warehouses would scan the log again for each block, and have just one.
#}
{% macro blocks_of(columns) %}
    {% set blocks = [[]] %}
    {% for filter, own in columns | groupby('readings.0.input.filter') %}
        {% do blocks.append([]) if target.type == 'duckdb' and blocks[-1] and (blocks[-1] + own) | length > 20 %}
        {% do blocks[-1].extend(own) %}
    {% endfor %}
    {{ return(blocks) }}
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

{# The restricted mean: whoever has no event counts as the whole window. #}
{% macro default__aggregate_time_to_first(value, event) %}
    {{ return({'sql': 'min(case when ' ~ value ~ ' is not null then ' ~ event.days_in ~ ' end)', 'if_empty': event.window_days}) }}
{% endmacro %}
