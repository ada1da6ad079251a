{% macro duckdb__literal(text) %}
    {{ return("'" ~ text | replace("'", "''") ~ "'") }}
{% endmacro %}

{% macro duckdb__condition(sql, columns) %}
    {{ return(sql) }}
{% endmacro %}

{% macro duckdb__matches(text, pattern) %}
    {{ return('regexp_full_match(' ~ text ~ ', ' ~ pattern ~ ')') }}
{% endmacro %}

{% macro duckdb__without(text, pattern) %}
    {{ return('regexp_replace(' ~ text ~ ', ' ~ pattern ~ ", '', 'g')") }}
{% endmacro %}

{% macro duckdb__strip(text, characters, more) %}
    {{ return('trim(' ~ text ~ (', ' ~ characters if more else '') ~ ')') }}
{% endmacro %}

{# Trimming costs more than reading the column, and ids seldom need it. #}
{% macro duckdb__known_text(text) -%}
    case
        when strlen({{ text }}) > 2 and strlen({{ text }}) = length({{ text }})
            and {{ text }} >= '!' {% for code in [9, 10, 13, 32] %} and not suffix({{ text }}, chr({{ code }})){% endfor %}
            then {{ text }}
        else {{ liftmart.default__known_text(text) }}
    end
{%- endmacro %}


{% macro duckdb__instant_to_utc(instant) %}
    {{ return('make_timestamp(epoch_us(try_cast(' ~ instant ~ ' as timestamptz)))') }}
{% endmacro %}

{% macro duckdb__add_seconds(timestamp, seconds) %}
    {{ return('(' ~ timestamp ~ ' + to_microseconds(cast(' ~ seconds ~ ' as bigint) * 1000000))') }}
{% endmacro %}

{% macro duckdb__to_epoch(timestamp) %}
    {{ return('epoch_us(' ~ timestamp ~ ')') }}
{% endmacro %}

{% macro duckdb__from_epoch(microseconds) %}
    {{ return('make_timestamp(' ~ microseconds ~ ')') }}
{% endmacro %}

{% macro duckdb__offset_time(text) %}
    {% set joined = 'replace(replace(replace(' ~ text ~ ", ' +', '+'), ' -', '-'), ' Z', 'Z')" %}
    {{ return(liftmart.instant_to_utc('replace(' ~ joined ~ ", 'UTC', ' UTC')")) }}
{% endmacro %}

{% macro duckdb__parse_time(text, format) %}
    {% set parsed = 'try_strptime(' ~ text ~ ', ' ~ liftmart.literal(format) ~ ')' %}
    {{ return(liftmart.instant_to_utc(parsed) if '%z' in format | lower else parsed) }}
{% endmacro %}


{% macro duckdb__types() %}
    {{ return(dict(liftmart.default__types(), digest='hugeint')) }}
{% endmacro %}

{% macro duckdb__try_cast(text, kind) %}
    {{ return('try_' ~ liftmart.cast(text, kind)) }}
{% endmacro %}

{% macro duckdb__quotient(dividend, divisor) %}
    {{ return('(' ~ dividend ~ ' // ' ~ divisor ~ ')') }}
{% endmacro %}

{% macro duckdb__column_types(relation) %}
    {% set described = run_query('describe select * from ' ~ relation) %}
    {{ return(zip(described.columns[0].values(), described.columns[1].values())) }}
{% endmacro %}

{% macro duckdb__read_files(paths, format, is_tidied) %}
    {% set files = '[' ~ liftmart.literals(paths) ~ '], union_by_name = true' %}
    {% set files = files if is_tidied else files ~ ", filename = 'liftmart_file'" %}
    {% if format == 'parquet' %}
        {# Writers leave NaN out of a file's statistics, from which DuckDB would conclude that it has none. #}
        {{ return('read_parquet(' ~ files ~ ', can_have_nan = true)') }}
    {% elif format == 'csv' %}
        {{ return('read_csv(' ~ files ~ ', all_varchar = true, header = true, skip = 0)') }}
    {% endif %}
    {# A format that nothing matches keeps times as text, and so keeps their offsets. #}
    {{ return(
        '(select cast(columns(*) as text) from read_ndjson(' ~ files
        ~ ", sample_size = -1, timestampformat = 'none', dateformat = 'none'))"
    ) }}
{% endmacro %}


{# hash() barely mixes its last argument in, so it is hashed again. #}
{% macro duckdb__hash_of(values) %}
    {{ return('cast(hash(hash(' ~ values | join(', ') ~ ')) >> 1 as bigint)') }}
{% endmacro %}

{% macro duckdb__wide_sum(integer) %}
    {{ return('sum(' ~ integer ~ ')') }}
{% endmacro %}

{# Where nearly every key is its own group, sorting takes half the time of grouping. #}
{% macro duckdb__repeated_keys(query) -%}
    select distinct liftmart_key
    from (select liftmart_key, lag(liftmart_key) over (order by liftmart_key) as neighbour from ({{ query }}) as keyed) as sorted
    where liftmart_key = neighbour
{%- endmacro %}

{% macro duckdb__count_distinct(value) %}
    {{ return('count(distinct ' ~ value ~ ') filter (where ' ~ value ~ ' is not null)') }}
{% endmacro %}

{% macro duckdb__count_distinct_small(value) %}
    {{ return('cast(bit_count(bit_or(cast(1 as bigint) << cast(' ~ value ~ ' as bigint))) as bigint)') }}
{% endmacro %}

{# `not exists` would first gather every distinct key on the left. #}
{% macro duckdb__where_not_in(relation, alias, column) -%}
    anti join {{ relation }} as matched on matched.{{ column }} = {{ alias }}.{{ column }} where true
{%- endmacro %}
