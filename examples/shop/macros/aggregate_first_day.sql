{# The day of the earliest event, from 0. A profile with none counts as the whole window, since 0 would make it the fastest. #}
{% macro default__aggregate_first_day(value, event) %}
    {{ return({
        'sql': 'min(case when ' ~ value ~ ' is not null then ' ~ event.day ~ ' end)',
        'if_empty': event.window_days,
    }) }}
{% endmacro %}
