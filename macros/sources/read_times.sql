{# Only spellings that have one meaning are read. Any other needs the source's `time_format`. #}
{% macro time_patterns() %}
    {% set date = '[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}' %}
    {% set clock = '[ T][0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?' %}
    {{ return({
        'date': date,
        'local': date ~ '(' ~ clock ~ ')?',
        'offset': date ~ clock ~ ' ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)',
    }) }}
{% endmacro %}


{% macro written_time(text, zone) -%}
    {%- set patterns = liftmart.time_patterns() -%}
    case
        when {{ liftmart.matches(text, patterns.local) }}
            then {{ liftmart.local_to_utc(liftmart.try_cast(text, 'timestamp'), zone) }}
        when {{ liftmart.matches(text, patterns.offset) }}
            then {{ liftmart.offset_time(text) }}
    end
{%- endmacro %}


{# 20260105, or an epoch in any unit between 2001 and 2033, where no two units overlap. #}
{% macro numeric_time(number, zone) -%}
    {%- set digits = liftmart.cast(liftmart.cast(number, 'integer'), 'text') -%}
    case
        {%- for power in [9, 12, 15, 18] %}
        when {{ number }} >= 1e{{ power }} and {{ number }} < 2e{{ power }}
            then {{ liftmart.from_epoch('round(' ~ number ~ ' * 1e' ~ (15 - power) ~ ')') }}
        {%- endfor %}
        when {{ number }} between 19000101 and 21001231
            then {{ liftmart.local_to_utc(liftmart.parse_time(digits, '%Y%m%d'), zone) }}
        when {{ number }} between 19000101000000 and 21001231235959
            then {{ liftmart.local_to_utc(liftmart.parse_time(digits, '%Y%m%d%H%M%S'), zone) }}
    end
{%- endmacro %}


{# NULL where the value is not a time. #}
{% macro parsed_time(source, column) %}
    {% set zone, format, text = source.get('timezone'), source.get('time_format'), liftmart.trimmed(column) %}
    {% if column.kind == 'instant' %}
        {{ return(liftmart.instant_to_utc(column.sql)) }}
    {% elif column.kind in ['date', 'timestamp'] %}
        {{ return(liftmart.local_to_utc(liftmart.cast(column.sql, 'timestamp'), zone)) }}
    {% elif format %}
        {% set stated = liftmart.parse_time(text, format) %}
        {{ return(stated if '%z' in format | lower else liftmart.local_to_utc(stated, zone)) }}
    {% elif column.kind in ['integer', 'number'] %}
        {{ return(liftmart.numeric_time(liftmart.cast(column.sql, 'number'), zone)) }}
    {% endif %}
    {% set number = liftmart.try_cast(text, 'number') %}
    {{ return('coalesce(' ~ liftmart.written_time(text, zone) ~ ', ' ~ liftmart.numeric_time(number, zone) ~ ')') }}
{% endmacro %}


{% macro read_time(source, column) %}
    {% if not column %}
        {{ return(liftmart.cast('null', 'timestamp')) }}
    {% elif column.kind in ['instant', 'date', 'timestamp'] %}
        {{ return(liftmart.parsed_time(source, column)) }}
    {% endif %}
    {% set format = source.get('time_format') %}
    {{ return(liftmart.or_refuse(
        source, column, liftmart.parsed_time(source, column), 'timestamp',
        'does not fit time_format ' ~ format ~ '. Correct the value or the format.' if format else
        'is not a time with one meaning. Write it like 2026-01-31 09:00:00, '
        ~ 'or state how it is written: time_format: "%d/%m/%Y %H:%M" has the day first, and "%m/%d/%Y %H:%M" the month.'
    )) }}
{% endmacro %}


{% macro is_written_as_date(source, column) %}
    {% if column.kind in ['date', 'timestamp', 'instant'] %}
        {{ return('true' if column.kind == 'date' else 'false') }}
    {% elif source.get('time_format') %}
        {{ return('false' if modules.re.search('%-?[HIcTX]', source.time_format) else 'true') }}
    {% elif column.kind in ['integer', 'number'] %}
        {{ return(column.sql ~ ' between 19000101 and 21001231') }}
    {% endif %}
    {{ return(liftmart.matches(liftmart.trimmed(column), liftmart.time_patterns().date ~ '|[0-9]{8}')) }}
{% endmacro %}
