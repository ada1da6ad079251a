{# The zone of a row's log decides what its dates mean. `convert` is a macro of a time and a zone. #}
{% macro in_log_zone(convert, time) -%}
    {%- set zoned = liftmart.setting('logs', {}).items() | selectattr('1.timezone') | list -%}
    {%- for name, log in zoned -%}
        {{ 'case' if loop.first }} when log_name = {{ liftmart.literal(name) }} then {{ convert(time, log.timezone) }}{{ ' else ' if loop.last }}
    {%- endfor -%}
    {{ convert(time) }}{{ ' end' if zoned }}
{%- endmacro %}


{% macro local_midnight(time, zone=none) %}
    {{ return(liftmart.local_to_utc(liftmart.local_day(time, zone), zone)) }}
{% endmacro %}


{# A time as a log's own clock would have written it, from the columns of int_liftmart__log_spans. #}
{% macro on_log_clock(time) -%}
    {%- set epoch = liftmart.to_epoch(time) -%}
    case
        when is_date_only then {{ liftmart.in_log_zone(liftmart.local_midnight, time) }}
        when resolution_seconds = 0 then {{ time }}
        else {{ liftmart.from_epoch(epoch ~ ' - mod(' ~ epoch ~ ' - tick_offset, resolution_seconds * 1000000)') }}
    end
{%- endmacro %}


{# A window's bound. Against a log of dates it counts calendar days, and going by noon keeps a clock change out of that. #}
{% macro bound_after(anchor, seconds) -%}
    case
        when is_date_only then {{ liftmart.in_log_zone(liftmart.local_midnight, liftmart.add_seconds(anchor, seconds ~ ' + 43200')) }}
        else {{ liftmart.add_seconds(anchor, seconds) }}
    end
{%- endmacro %}


{# An anchor in microseconds, to count days from. A date counts from the noon before, so that a clock change moves no event. #}
{% macro origin_of(anchor) -%}
    {{ liftmart.to_epoch(anchor) }} - case when is_date_only then 43200000000 else 0 end
{%- endmacro %}


{# The earlier of two times, or the one that is known. Warehouses differ on what least() makes of NULL. #}
{% macro earlier(one, other) -%}
    case when {{ other }} < {{ one }} then {{ other }} else coalesce({{ one }}, {{ other }}) end
{%- endmacro %}
