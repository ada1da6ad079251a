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
