{# Written from Snowflake's reference, and run on fakesnow, but never on the service. #}

{# Unquoted names are upper case here, so this lets analysts leave the quotes off. #}
{% macro snowflake__quoted(name) %}
    {{ return(liftmart.default__quoted(name | upper)) }}
{% endmacro %}

{% macro snowflake__exact_name(name) %}
    {{ return(liftmart.default__quoted(name)) }}
{% endmacro %}

{# A failed cast quotes its input. random() keeps the planner from trying the cast ahead of time. #}
{% macro snowflake__raise_error(message) %}
    {{ return('to_varchar(to_number(' ~ message ~ ' || left(to_varchar(random()), 0)))') }}
{% endmacro %}


{% macro snowflake__change_zone(timestamp, old, new) %}
    {{ return('convert_timezone(' ~ old ~ ', ' ~ new ~ ', ' ~ timestamp ~ ')') }}
{% endmacro %}

{% macro snowflake__instant_to_utc(instant) %}
    {{ return(liftmart.cast("convert_timezone('UTC', " ~ instant ~ ')', 'timestamp')) }}
{% endmacro %}

{% macro snowflake__add_seconds(timestamp, seconds) %}
    {{ return('dateadd(second, ' ~ seconds ~ ', ' ~ timestamp ~ ')') }}
{% endmacro %}

{% macro snowflake__to_epoch(timestamp) %}
    {{ return('date_part(epoch_microsecond, ' ~ timestamp ~ ')') }}
{% endmacro %}

{% macro snowflake__from_epoch(microseconds) %}
    {{ return('to_timestamp_ntz(' ~ microseconds ~ ', 6)') }}
{% endmacro %}

{% macro snowflake__parse_time(text, format) %}
    {% set stated = liftmart.literal(liftmart.translated_format(format, {
        'Y': 'YYYY', 'y': 'YY', 'm': 'MM', 'd': 'DD', 'b': 'MON', 'B': 'MMMM',
        'H': 'HH24', 'I': 'HH12', 'M': 'MI', 'S': 'SS', 'f': 'FF', 'p': 'AM', 'z': 'TZH:TZM',
    }, '"')) %}
    {% if '%z' in format %}
        {{ return(liftmart.instant_to_utc('try_to_timestamp_tz(' ~ text ~ ', ' ~ stated ~ ')')) }}
    {% endif %}
    {{ return('try_to_timestamp_ntz(' ~ text ~ ', ' ~ stated ~ ')') }}
{% endmacro %}


{% macro snowflake__types() %}
    {{ return(dict(liftmart.default__types(), timestamp='timestamp_ntz', instant='timestamp_tz')) }}
{% endmacro %}

{% macro snowflake__compact_array(values, kind) %}
    {{ return('array_construct_compact(' ~ values | join(', ') ~ ')') }}
{% endmacro %}

{% macro snowflake__array_of(values, kind) %}
    {{ return('cast(array_construct(' ~ values | join(', ') ~ ') as variant)') }}
{% endmacro %}


{# A few bits are given up, so that hashes and their sums are integers that any client can hold. #}
{% macro snowflake__hash_of(values) %}
    {{ return(liftmart.cast('bitshiftright(hash(' ~ values | join(', ') ~ '), 1)', 'integer')) }}
{% endmacro %}

{% macro snowflake__wide_sum(integer) %}
    {{ return('sum(' ~ liftmart.cast('mod(' ~ integer ~ ', 1099511627689)', 'integer') ~ ')') }}
{% endmacro %}

{% macro snowflake__bit_or(integer) %}
    {{ return('bitor_agg(' ~ integer ~ ')') }}
{% endmacro %}

{% macro snowflake__row_order() %}
    {{ return('row_number() over (order by null)') }}
{% endmacro %}

{% macro snowflake__replace_table(relation, query) -%}
    create or replace transient table {{ relation }} as (
        {{ query }}
    )
{%- endmacro %}


{% macro snowflake__contains_match(text, pattern) %}
    {% set flags = "'i'" if pattern.startswith('(?i)') else "'c'" %}
    {{ return('(regexp_count(' ~ text ~ ', ' ~ liftmart.literal(pattern.removeprefix('(?i)')) ~ ', 1, ' ~ flags ~ ') > 0)') }}
{% endmacro %}
