{# Written from BigQuery's reference, and run on ZetaSQL, but never on the service. #}

{#
    A column's name can't have most punctuation or any symbol, or start as a pseudo-column's does.
    Those characters are written as in a URL. warehouse/bigquery.py has the same pattern.
#}
{% macro bigquery_escaped(name) %}
    {% set refused = '(?i)([!"$()*,./;?@[-^`{}~]|^_(?=table_|file_|partition|row_timestamp)'
        ~ '|(?![\\w\\s])[\\xa1-\\xff\\u2016-\\u2bff\\u3001-\\u301b\\uff01-\\uff65\\U0001f000-\\U0001faff])' %}
    {% set pieces = [] %}
    {% for piece in modules.re.split(refused, name) %}
        {% do pieces.append(piece if loop.index is odd else '%' ~ piece.encode().hex('%') | upper) %}
    {% endfor %}
    {{ return(pieces | join) }}
{% endmacro %}

{% macro bigquery_unescaped(stored) %}
    {% set bytes = modules.re.sub('%(?=[0-9A-F]{2})', '\\\\x', stored).encode().decode('unicode_escape').encode('latin-1') %}
    {% set name = bytes.decode('utf-8', 'replace') %}
    {{ return(name if liftmart.bigquery_escaped(name) == stored else stored) }}
{% endmacro %}

{% macro bigquery__quoted(name) %}
    {{ return('`' ~ liftmart.bigquery_escaped(name) | replace('\n', '\\n') | replace('\r', '\\r') ~ '`') }}
{% endmacro %}

{# dbt's usual way lists a record's fields in place of the record, and takes an array for its element. #}
{% macro bigquery__column_types(relation) %}
    {% set types = [] %}
    {% for column in adapter.get_columns_in_select_sql('select * from ' ~ relation ~ ' as described where false limit 0') %}
        {% do types.append((liftmart.bigquery_unescaped(column.name), 'TIMESTAMPTZ' if column.data_type == 'TIMESTAMP' else column.data_type)) %}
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


{# BigQuery takes a time that the clocks show twice as the earlier one. An hour on, they have gone back. #}
{% macro bigquery__change_zone(timestamp, old, new) %}
    {% set instant = 'timestamp(' ~ timestamp ~ ', ' ~ old ~ ')' %}
    {% set later = 'timestamp_sub(timestamp(datetime_add(' ~ timestamp ~ ', interval 1 hour), ' ~ old ~ '), interval 1 hour)' %}
    {{ return('datetime(' ~ (instant if old == "'UTC'" else 'greatest(' ~ instant ~ ', ' ~ later ~ ')') ~ ', ' ~ new ~ ')') }}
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

{# A value may be an aggregate, which unnest can't take. #}
{% macro bigquery__compact_array(values, kind) -%}
    array_concat({% for value in values %}if(({{ value }}) is null, [], [{{ value }}]){{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}

{# One statement, since a table takes only five changes in ten seconds. #}
{% macro bigquery__describe_columns(relation, descriptions) -%}
    {%- for column, text in descriptions.items() %}
    {{ 'alter table ' ~ relation if loop.first else ',' }}
    alter column {{ liftmart.quoted(column) }} set options (description = {{ liftmart.literal(text[:1024]) }})
    {%- endfor %}
{%- endmacro %}


{# The JSON has the fields' names, which would otherwise be those of the columns. #}
{% macro bigquery__hash_of(values) -%}
    farm_fingerprint(to_json_string(struct({% for value in values %}{{ value }} as f{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %})))
{%- endmacro %}

{# percentile_cont is only a window function here. #}
{% macro bigquery__quantiles_by_experiment(relation, columns) -%}
    select distinct
        {% for name, (value, share) in columns.items() %}
        percentile_cont({{ value }}, {{ share }}) over (partition by experiment_id) as {{ name }},
        {% endfor %}
        experiment_id
    from {{ relation }}
{%- endmacro %}
