{# Spark's date functions go through the session's zone, so times are worked on as intervals. #}

{% macro spark__quoted(name) %}
    {{ return('`' ~ name | replace('`', '``') ~ '`') }}
{% endmacro %}

{# Spark would put a variable's value in place of ${name}, even inside quotes. #}
{% macro spark__literal(text) %}
    {{ return(liftmart.default__literal(text) | replace('${', '$\\u007b')) }}
{% endmacro %}

{% macro spark__strip(text, characters, more) %}
    {{ return('btrim(' ~ text ~ ', ' ~ characters ~ ')') }}
{% endmacro %}

{% macro spark__raise_error(message) %}
    {{ return('raise_error(' ~ message ~ ')') }}
{% endmacro %}


{# Spark takes the earlier of two times that the clocks show alike. The lambdas name values used twice. #}
{% macro spark__change_zone(timestamp, old, new) -%}
    {%- if old == "'UTC'" -%}
        convert_timezone({{ old }}, {{ new }}, {{ timestamp }})
    {%- else -%}
        transform(array({{ timestamp }}), clock -> transform(
            array(convert_timezone({{ old }}, 'UTC', clock + interval '3' hour) - interval '3' hour),
            later -> if(convert_timezone('UTC', {{ old }}, later) = clock, later, convert_timezone({{ old }}, 'UTC', clock))
        )[0])[0]
    {%- endif -%}
{%- endmacro %}

{% macro spark__instant_to_utc(instant) %}
    {{ return(liftmart.from_epoch('unix_micros(' ~ instant ~ ')')) }}
{% endmacro %}

{% macro spark__start_of_hour(timestamp) %}
    {{ return(liftmart.from_epoch('floor(' ~ liftmart.to_epoch(timestamp) ~ ' / 3600e6) * 3600000000')) }}
{% endmacro %}

{% macro spark__to_epoch(timestamp) %}
    {{ return('cast(cast(' ~ timestamp ~ " - timestamp_ntz '1970-01-01' as decimal(20, 6)) * 1000000 as bigint)") }}
{% endmacro %}

{% macro spark__from_epoch(microseconds) %}
    {{ return("(timestamp_ntz '1970-01-01' + interval '0.000001' second * " ~ microseconds ~ ')') }}
{% endmacro %}

{% macro spark__parse_time(text, format) %}
    {% set is_packed = modules.re.search('%[Ymd]%[Ymd]|%H%M', format) %}
    {% set codes = {'Y': 'yyyy', 'y': 'yy', 'b': 'MMM', 'B': 'MMMM', 'f': 'SSSSSS', 'p': 'a', 'z': '[XXX][X]'} %}
    {% for code, letter in {'m': 'M', 'd': 'd', 'H': 'H', 'I': 'h', 'M': 'm', 'S': 's'}.items() %}
        {% do codes.update({code: letter * 2 if is_packed else letter}) %}
    {% endfor %}
    {% set zone = '' if '%z' in format else ' +00:00' %}
    {% set stated = liftmart.literal(liftmart.translated_format(format, codes, "'") ~ (' XXX' if zone)) %}
    {{ return(liftmart.instant_to_utc('try_to_timestamp(' ~ text ~ " || '" ~ zone ~ "', " ~ stated ~ ')')) }}
{% endmacro %}


{% macro spark__types() %}
    {{ return(dict(liftmart.default__types(), text='string', number='double', timestamp='timestamp_ntz', instant='timestamp_ltz')) }}
{% endmacro %}

{# Databricks' driver reports both kinds of timestamp alike, so the warehouse itself is asked. #}
{% macro spark__column_types(relation) %}
    {% set types = [] %}
    {% for name, type, _ in run_query('describe query select * from ' ~ relation ~ ' as described') %}
        {% do types.append((name, 'timestamptz' if type == 'timestamp' else type)) %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}

{# A Parquet table can't be replaced. #}
{% macro spark__replace_table(relation, query) -%}
    {% do adapter.execute('drop table if exists ' ~ relation) -%}
    create table {{ relation }} {{ file_format_clause() }} as
    {{ query }}
{%- endmacro %}

{# Without the mapping, Delta refuses a column whose name has a space, a comma or a bracket. #}
{% macro databricks__replace_table(relation, query) -%}
    create or replace table {{ relation }} tblproperties ('delta.columnMapping.mode' = 'name') as
    {{ query }}
{%- endmacro %}

{% macro spark__array_of(values, kind) %}
    {{ return('array(' ~ values | join(', ') ~ ')') }}
{% endmacro %}

{% macro spark__compact_array(values, kind) %}
    {{ return('array_compact(' ~ liftmart.array_of(values, kind) ~ ')') }}
{% endmacro %}

{# A Parquet table takes one column at a time, and a hook is one statement. #}
{% macro spark__describe_columns(relation, descriptions) %}
    {% for name, text in descriptions.items() %}
        {% do adapter.execute(liftmart.databricks__describe_columns(relation, {name: text})) %}
    {% endfor %}
{% endmacro %}

{% macro databricks__describe_columns(relation, descriptions) %}
    alter table {{ relation }} alter column
    {% for name, text in descriptions.items() %}
        {{ liftmart.quoted(name) }} comment {{ liftmart.literal(text) }}{{ ',' if not loop.last }}
    {% endfor %}
{% endmacro %}


{# xxhash64 skips NULLs, so it could not tell which value is missing. #}
{% macro spark__hash_of(values) -%}
    xxhash64({% for value in values %}{{ value }}, ({{ value }}) is null{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}

{% macro spark__row_order() %}
    {{ return('monotonically_increasing_id()') }}
{% endmacro %}

{% macro spark__row_count_so_far() %}
    {{ return('row_number() over (order by monotonically_increasing_id())') }}
{% endmacro %}
