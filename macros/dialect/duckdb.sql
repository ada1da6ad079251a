{% macro duckdb__literal(text) %}
    {{ return("'" ~ text | replace("'", "''") ~ "'") }}
{% endmacro %}

{% macro duckdb__contains_match(text, pattern) %}
    {{ return('regexp_matches(' ~ text ~ ', ' ~ liftmart.literal(pattern) ~ ')') }}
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
    {% set joined = 'replace(replace(replace(replace(' ~ text ~ ", ' +', '+'), ' -', '-'), ' Z', 'Z'), ' U', 'U')" %}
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

{# Writers leave NaN out of a file's statistics, from which DuckDB would conclude that it has none. #}
{% macro duckdb__read_files(paths, is_tidied) %}
    {% set named = '' if is_tidied else ", filename = 'liftmart_file'" %}
    {{ return('read_parquet([' ~ liftmart.literals(paths) ~ '], union_by_name = true, can_have_nan = true' ~ named ~ ')') }}
{% endmacro %}

{% macro duckdb__compact_array(values, kind) %}
    {{ return('list_filter([' ~ values | join(', ') ~ '], lambda entry: entry is not null)') }}
{% endmacro %}


{# hash() barely mixes its last argument in, so it is hashed again. #}
{% macro duckdb__hash_of(values) %}
    {{ return('cast(hash(hash(' ~ values | join(', ') ~ ')) >> 1 as bigint)') }}
{% endmacro %}

{% macro duckdb__wide_sum(integer) %}
    {{ return('sum(' ~ integer ~ ')') }}
{% endmacro %}

{# Where nearly every key is its own group, sorting takes half the time of grouping. #}
{% macro duckdb__repeated_keys(query, key) -%}
    select distinct {{ key }}
    from (select {{ key }}, lag({{ key }}) over (order by {{ key }}) as neighbour from ({{ query }}) as keyed) as sorted
    where {{ key }} = neighbour
{%- endmacro %}

{#
    count(distinct) keeps a hash table for each metric, which takes far more memory than lists. The values
    are integers, and where they all differ in their last six bits, the list need not be searched.
#}
{% macro duckdb__count_distinct(value) -%}
    case
        when bit_count(bit_or(cast(1 as ubigint) << cast(({{ value }}) & 63 as ubigint))) < count({{ value }})
            then cast(list_unique(list({{ value }})) as bigint)
        else count({{ value }})
    end
{%- endmacro %}

{% macro duckdb__count_distinct_small(value) %}
    {{ return('cast(bit_count(bit_or(cast(1 as bigint) << cast(' ~ value ~ ' as bigint))) as bigint)') }}
{% endmacro %}

{# `not exists` would first gather every distinct key on the left. #}
{% macro duckdb__where_not_in(relation, alias, column) -%}
    anti join {{ relation }} as matched on matched.{{ column }} = {{ alias }}.{{ column }} where true
{%- endmacro %}

{% macro duckdb__bucket_of(id) %}
    {{ return('cast(hash(' ~ id ~ ') >> 50 as smallint)') }}
{% endmacro %}

{% macro duckdb__is_in_batch(bucket) %}
    {% set buckets = "cast(getvariable('liftmart_buckets') as smallint[])" %}
    {{ return(bucket ~ ' between coalesce(' ~ buckets ~ '[1], 0) and coalesce(' ~ buckets ~ '[2], 16383)') }}
{% endmacro %}
