{# Written from BigQuery's reference. The SQL is parsed in its dialect, but was never run on the service. #}

{# A column's name can't have these characters, so they are written as in a URL. #}
{% macro bigquery_escapes() %}
    {% set escapes = {} %}
    {% for character in '!"$()*,./;?@[\\]^`{}~' %}
        {% do escapes.update({character: '%' ~ '%02X' | format(character.encode()[0])}) %}
    {% endfor %}
    {{ return(escapes) }}
{% endmacro %}

{% macro bigquery__quoted(name) %}
    {{ return('`' ~ name.translate(name.maketrans(liftmart.bigquery_escapes())) ~ '`') }}
{% endmacro %}

{% macro bigquery__column_types(relation) %}
    {% set types = [] %}
    {% for stored, type in liftmart.default__column_types(relation) %}
        {% set found = namespace(name=stored) %}
        {% for character, escape in liftmart.bigquery_escapes().items() %}
            {% set found.name = found.name | replace(escape, character) %}
        {% endfor %}
        {% do types.append((found.name, type)) %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}

{% macro bigquery__listed_rows(names, rows) -%}
    unnest([
        {%- for row in rows %}
        struct({% for name in names %}{{ row[loop.index0] }} as {{ name }}{{ ', ' if not loop.last }}{% endfor %}){{ ',' if not loop.last }}
        {%- endfor %}
    ])
{%- endmacro %}

{% macro bigquery__matches(text, pattern) %}
    {{ return('regexp_contains(' ~ text ~ ', ' ~ pattern ~ ')') }}
{% endmacro %}


{% macro bigquery__change_zone(timestamp, old, new) %}
    {{ return('datetime(timestamp(' ~ timestamp ~ ', ' ~ old ~ '), ' ~ new ~ ')') }}
{% endmacro %}

{% macro bigquery__instant_to_utc(instant) %}
    {{ return('datetime(' ~ instant ~ ", 'UTC')") }}
{% endmacro %}

{% macro bigquery__add_seconds(timestamp, seconds) %}
    {{ return('datetime_add(' ~ timestamp ~ ', interval ' ~ liftmart.cast(seconds, 'integer') ~ ' second)') }}
{% endmacro %}

{% macro bigquery__start_of_hour(timestamp) %}
    {{ return('datetime_trunc(' ~ timestamp ~ ', hour)') }}
{% endmacro %}

{% macro bigquery__to_epoch(timestamp) %}
    {{ return('unix_micros(timestamp(' ~ timestamp ~ ", 'UTC'))") }}
{% endmacro %}

{% macro bigquery__from_epoch(microseconds) %}
    {{ return(liftmart.instant_to_utc('timestamp_micros(' ~ microseconds ~ ')')) }}
{% endmacro %}

{% macro bigquery__parse_time(text, format) %}
    {% set stated = liftmart.literal(format | replace('%-', '%') | replace('%S.%f', '%E*S') | replace('%z', '%Ez')) %}
    {{ return(liftmart.instant_to_utc('safe.parse_timestamp(' ~ stated ~ ', ' ~ text ~ ", 'UTC')")) }}
{% endmacro %}


{% macro bigquery__types() %}
    {{ return({
        'text': 'string',
        'integer': 'int64',
        'number': 'float64',
        'digest': 'bignumeric',
        'boolean': 'bool',
        'date': 'date',
        'timestamp': 'datetime',
        'instant': 'timestamp',
    }) }}
{% endmacro %}

{# A datetime's clock must have its seconds. #}
{% macro bigquery__cast_or_null(text, kind) %}
    {% set seconds = ' || if(' ~ liftmart.matches(text, '[^:]*:[^:]*') ~ ", ':00', '')" if kind == 'timestamp' else '' %}
    {{ return('safe_' ~ liftmart.cast(text ~ seconds, kind)) }}
{% endmacro %}

{% macro bigquery__is_nan(number) %}
    {{ return('is_nan(' ~ number ~ ')') }}
{% endmacro %}

{# A stored array can't hold NULL. #}
{% macro bigquery__array_of(values, kind) -%}
    {%- set filler = "''" if kind == 'text' else liftmart.cast("'NaN'", 'number') -%}
    [{% for value in values %}coalesce({{ value }}, {{ filler }}){{ ', ' if not loop.last }}{% endfor %}]
{%- endmacro %}

{% macro bigquery__compact_array(values, kind) %}
    {{ return('array(select entry from unnest([' ~ values | join(', ') ~ ']) as entry with offset as place where entry is not null order by place)') }}
{% endmacro %}

{% macro bigquery__describe_column(relation, column, text) %}
    {{ return('alter table ' ~ relation ~ ' alter column ' ~ column ~ ' set options (description = ' ~ text ~ ');') }}
{% endmacro %}


{% macro bigquery__hash_of(values) %}
    {{ return('farm_fingerprint(to_json_string(struct(' ~ values | join(', ') ~ ')))') }}
{% endmacro %}

{# percentile_cont is only a window function here. #}
{% macro bigquery__quantiles_by_experiment(relation, columns) -%}
    select distinct
        {% for name, (value, share) in columns.items() %}
        percentile_cont({{ value }}, {{ share }}) over (partition by experiment_id) as {{ name }},
        {% endfor %}
        experiment_id
    from {{ relation }}
{%- endmacro %}
