{# dbt.type_float() is four bytes on DuckDB, so the types are named here. #}
{% macro cast(value, kind) %}
    {# A model casts thousands of times, and dispatch is slow. #}
    {% set types = model.get('liftmart_types') or model.setdefault('liftmart_types', adapter.dispatch('types', 'liftmart')()) %}
    {{ return('cast(' ~ value ~ ' as ' ~ types[kind] ~ ')') }}
{% endmacro %}

{% macro default__types() %}
    {{ return({
        'text': 'text',
        'integer': 'bigint',
        'number': 'double precision',
        'digest': 'decimal(38, 0)',
        'boolean': 'boolean',
        'date': 'date',
        'timestamp': 'timestamp',
        'instant': 'timestamptz',
    }) }}
{% endmacro %}


{% macro one_if(condition) %}
    {{ return(liftmart.cast('cast(' ~ condition ~ ' as integer)', 'integer')) }}
{% endmacro %}


{# Text as another kind, or NULL. The patterns make every warehouse accept the same spellings. #}
{% macro try_cast(text, kind) %}
    {{ return(adapter.dispatch('try_cast', 'liftmart')(text, kind)) }}
{% endmacro %}

{% macro default__try_cast(text, kind) %}
    {% set date = '[0-9]{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])' %}
    {% set patterns = {
        'integer': '[+-]?[0-9]{1,18}',
        'number': '[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,3})?',
        'boolean': '[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]',
        'date': date,
        'timestamp': date ~ '( ([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?)?',
    } %}
    {% set text = 'translate(' ~ text ~ ", '/T', '- ')" if kind in ['date', 'timestamp'] else text %}
    {% set value = adapter.dispatch('cast_or_null', 'liftmart')(text, kind) %}
    {{ return('case when ' ~ liftmart.matches(text, patterns[kind]) ~ ' then ' ~ value ~ ' end') }}
{% endmacro %}

{% macro default__cast_or_null(text, kind) %}
    {{ return('try_' ~ liftmart.cast(text, kind)) }}
{% endmacro %}


{# Of two integers that are not negative, rounded down. #}
{% macro quotient(dividend, divisor) %}
    {{ return(adapter.dispatch('quotient', 'liftmart')(dividend, divisor)) }}
{% endmacro %}

{% macro default__quotient(dividend, divisor) %}
    {{ return('floor(' ~ liftmart.cast(dividend, 'number') ~ ' / ' ~ divisor ~ ')') }}
{% endmacro %}


{% macro is_nan(number) %}
    {{ return(adapter.dispatch('is_nan', 'liftmart')(liftmart.cast(number, 'number'))) }}
{% endmacro %}

{% macro default__is_nan(number) %}
    {{ return(number ~ ' = ' ~ liftmart.cast("'NaN'", 'number')) }}
{% endmacro %}


{% macro array_of(values, kind='number') %}
    {{ return(adapter.dispatch('array_of', 'liftmart')(values, kind)) }}
{% endmacro %}

{% macro default__array_of(values, kind) %}
    {{ return('array[' ~ values | join(', ') ~ ']') }}
{% endmacro %}


{# The same without the values that are NULL. #}
{% macro compact_array(values, kind='number') %}
    {{ return(adapter.dispatch('compact_array', 'liftmart')(values, kind)) }}
{% endmacro %}


{# Positions count from 0. BigQuery stores a NULL array as an empty one, which has no element either. #}
{% macro element(array, position) %}
    {% if target.type == 'bigquery' %}
        {{ return(array ~ '[safe_offset(' ~ position ~ ')]') }}
    {% endif %}
    {% set first = 0 if target.type in ['spark', 'databricks', 'snowflake'] else 1 %}
    {{ return(liftmart.cast(array ~ '[' ~ (position + first) ~ ']', 'number')) }}
{% endmacro %}


{# A relation's columns as {name, kind, type}. An `instant` is a timestamp that knows its zone. #}
{% macro columns_of(relation) %}
    {% set kinds = {
        'VARCHAR.*|CHAR.*|ENUM.*|UUID|STRING|TEXT': 'text',
        'U?(TINY|SMALL|BIG|HUGE)?INT(EGER|64)?|LONGINTEGER': 'integer',
        '(FLOAT|DOUBLE( PRECISION)?|REAL|FIXED|DECIMAL|(BIG)?NUMERIC|NUMBER)(64|[(].*[)])?': 'number',
        'BOOL(EAN)?': 'boolean',
        'DATE': 'date',
        'TIMESTAMP(_N?M?S|_NTZ| WITHOUT TIME ZONE)?|DATETIME': 'timestamp',
        'TIMESTAMP.* WITH TIME ZONE|TIMESTAMP_?L?TZ.*|DATETIMETZ': 'instant',
    } %}
    {% set columns = [] %}
    {% for name, type in (liftmart.types_in(relation) if execute else {}).items() %}
        {% set column = {'name': name, 'kind': 'other', 'type': type} %}
        {% for pattern, kind in kinds.items() if modules.re.fullmatch(pattern, type | upper) %}
            {% do column.update(kind=kind) %}
        {% endfor %}
        {% do columns.append(column) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{# A run hands over the types that it knows, and the rest are added, so the warehouse is asked only once. #}
{% macro types_in(relation) %}
    {% set known, key = var('liftmart').get('column_types', {}), relation | string %}
    {% if key not in known %}
        {% do known.update({key: dict(adapter.dispatch('column_types', 'liftmart')(relation))}) %}
    {% endif %}
    {{ return(known[key]) }}
{% endmacro %}

{% macro default__column_types(relation) %}
    {% set types = [] %}
    {% for column in adapter.get_column_schema_from_query('select * from ' ~ relation ~ ' as described where false limit 0') %}
        {# Where this is reported as TIMESTAMP, the plain kind has another name. #}
        {% do types.append((column.name, 'TIMESTAMPTZ' if column.dtype | upper == 'TIMESTAMP' else column.dtype)) %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}


{# `descriptions` are by each column's name. #}
{% macro describe_columns(relation, descriptions) %}
    {{ return(adapter.dispatch('describe_columns', 'liftmart')(relation, descriptions)) }}
{% endmacro %}

{% macro default__describe_columns(relation, descriptions) %}
    {% for name, text in descriptions.items() %}
        comment on column {{ relation }}.{{ liftmart.quoted(name) }} is {{ liftmart.literal(text) }};
    {% endfor %}
{% endmacro %}


{# Each row names its file in liftmart_file, which a tidied file already has. #}
{% macro read_files(label, settings) %}
    {% set paths = [settings.path] if settings.path is string else settings.path %}
    {% if target.type != 'duckdb' or not paths[0].lower().endswith(('.parquet', '.pq')) %}
        {% do liftmart.refuse(label, 'plain dbt reads only Parquet files, and only on DuckDB. Give a relation or a ref in place of ' ~ paths[0] ~ '.') %}
    {% endif %}
    {{ return(liftmart.duckdb__read_files(paths, settings.get('is_tidied'))) }}
{% endmacro %}
