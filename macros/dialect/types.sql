{# dbt.type_float() is four bytes on DuckDB, so the types are named here. #}
{% macro type_of(kind) %}
    {{ return(adapter.dispatch('types', 'liftmart')()[kind]) }}
{% endmacro %}

{% macro default__types() %}
    {{ return({
        'text': 'text',
        'integer': 'bigint',
        'number': 'double precision',
        'boolean': 'boolean',
        'date': 'date',
        'timestamp': 'timestamp',
    }) }}
{% endmacro %}


{% macro cast(value, kind) %}
    {{ return('cast(' ~ value ~ ' as ' ~ liftmart.type_of(kind) ~ ')') }}
{% endmacro %}


{% macro try_cast(value, kind) %}
    {{ return(adapter.dispatch('try_cast', 'liftmart')(value, liftmart.type_of(kind))) }}
{% endmacro %}

{% macro default__try_cast(value, type) %}
    {{ return('try_cast(' ~ value ~ ' as ' ~ type ~ ')') }}
{% endmacro %}


{% macro array_of(values) %}
    {{ return(adapter.dispatch('array_of', 'liftmart')(values)) }}
{% endmacro %}

{% macro default__array_of(values) %}
    {{ return('array[' ~ values | join(', ') ~ ']') }}
{% endmacro %}


{% macro quantile(value, share) %}
    {{ return(adapter.dispatch('quantile', 'liftmart')(value, share | float)) }}
{% endmacro %}

{% macro default__quantile(value, share) %}
    {{ return('percentile_cont(' ~ share ~ ') within group (order by ' ~ value ~ ')') }}
{% endmacro %}


{# A relation's columns as {name, kind}. An `instant` is a timestamp that knows its zone. #}
{% macro columns_of(relation) %}
    {{ return(adapter.dispatch('columns_of', 'liftmart')(relation) if execute else []) }}
{% endmacro %}

{% macro duckdb__columns_of(relation) %}
    {% set kinds = {
        'VARCHAR|ENUM.*|UUID': 'text',
        'U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?': 'integer',
        'FLOAT|DOUBLE|DECIMAL[(].*[)]': 'number',
        'BOOLEAN': 'boolean',
        'DATE': 'date',
        'TIMESTAMP(_N?M?S)?': 'timestamp',
        'TIMESTAMP.* WITH TIME ZONE|TIMESTAMPTZ.*': 'instant',
    } %}
    {% set columns = [] %}
    {% for row in run_query('describe select * from ' ~ relation) %}
        {% set column = {'name': row[0], 'kind': 'other'} %}
        {% for pattern, kind in kinds.items() if modules.re.fullmatch(pattern, row[1]) %}
            {% do column.update(kind=kind) %}
        {% endfor %}
        {% do columns.append(column) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# Each row names its file in liftmart_file, which a tidied file already has. #}
{% macro read_files(paths, format, is_tidied) %}
    {{ return(adapter.dispatch('read_files', 'liftmart')(paths, format, is_tidied)) }}
{% endmacro %}

{% macro duckdb__read_files(paths, format, is_tidied) %}
    {% set listed = [] %}
    {% for path in paths %}
        {% do listed.append(liftmart.literal(path)) %}
    {% endfor %}
    {% set files = '[' ~ listed | join(', ') ~ '], union_by_name = true' %}
    {% set files = files if is_tidied else files ~ ", filename = 'liftmart_file'" %}
    {% if format == 'parquet' %}
        {{ return('read_parquet(' ~ files ~ ')') }}
    {% elif format == 'csv' %}
        {{ return('read_csv(' ~ files ~ ', all_varchar = true, header = true, skip = 0)') }}
    {% endif %}
    {# A format that nothing matches keeps times as text, and so keeps their offsets. #}
    {{ return(
        '(select cast(columns(*) as text) from read_ndjson(' ~ files
        ~ ", sample_size = -1, timestampformat = 'none', dateformat = 'none'))"
    ) }}
{% endmacro %}
