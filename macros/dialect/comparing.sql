{# Whether rows can be told apart, and hashed, by a column of this type. #}
{% macro is_comparable(column) %}
    {{ return(column.kind != 'other' or adapter.dispatch('is_comparable', 'liftmart')(column.type | upper)) }}
{% endmacro %}

{# Snowflake reports a geography as an OBJECT. #}
{% macro default__is_comparable(type) %}
    {{ return(not modules.re.match('ARRAY|STRUCT|RECORD|MAP|OBJECT|VARIANT|JSON|GEOGRAPHY|GEOMETRY|VECTOR|FILE', type)) }}
{% endmacro %}

{% macro duckdb__is_comparable(type) %}
    {{ return(true) }}
{% endmacro %}

{# Every type has a text, by which `distinct_by` and `hash_of` compare it. #}
{% macro postgres__is_comparable(type) %}
    {{ return(true) }}
{% endmacro %}

{# Databricks does not say what an array or a struct holds, and that may be a map. #}
{% macro spark__is_comparable(type) %}
    {{ return(not modules.re.search('^(ARRAY|STRUCT|MAP)$|MAP<|(^|[<:])(VARIANT|GEOGRAPHY|GEOMETRY)(?![\\w:])', type)) }}
{% endmacro %}


{# `distinct`, for rows that have these staged attributes, and differ otherwise only in the `keys`. #}
{% macro distinct_by(keys, attributes) %}
    {{ return(adapter.dispatch('distinct_by', 'liftmart')(keys, attributes)) }}
{% endmacro %}

{% macro default__distinct_by(keys, attributes) %}
    {{ return('distinct') }}
{% endmacro %}

{# json, xml and the geometric types have no equality. #}
{% macro postgres__distinct_by(keys, attributes) %}
    {% set values = keys | list %}
    {% for column in attributes %}
        {% set name = liftmart.staged_name(column) %}
        {% do values.append(liftmart.cast(name, 'text') if column.kind == 'other' else name) %}
    {% endfor %}
    {{ return('distinct on (' ~ values | join(', ') ~ ')' if 'other' in attributes | map(attribute='kind') else 'distinct') }}
{% endmacro %}
