{# Users' names and values reach SQL only through `quoted` and `literal`. #}

{% macro quoted(name) %}
    {{ return(adapter.dispatch('quoted', 'liftmart')(name | string)) }}
{% endmacro %}

{% macro default__quoted(name) %}
    {{ return('"' ~ name | replace('"', '""') ~ '"') }}
{% endmacro %}


{% macro literal(value) %}
    {% if value is none or value is undefined %}
        {{ return(liftmart.cast('null', 'text')) }}
    {% endif %}
    {{ return(adapter.dispatch('literal', 'liftmart')(value | string)) }}
{% endmacro %}

{% macro default__literal(text) %}
    {{ return("'" ~ text | replace("'", "''") ~ "'") }}
{% endmacro %}


{% macro matches(text, pattern) %}
    {{ return(adapter.dispatch('matches', 'liftmart')(text, liftmart.literal(pattern))) }}
{% endmacro %}

{% macro duckdb__matches(text, pattern) %}
    {{ return('regexp_full_match(' ~ text ~ ', ' ~ pattern ~ ')') }}
{% endmacro %}


{% macro without(text, pattern) %}
    {{ return(adapter.dispatch('without', 'liftmart')(text, liftmart.literal(pattern))) }}
{% endmacro %}

{% macro default__without(text, pattern) %}
    {{ return('regexp_replace(' ~ text ~ ', ' ~ pattern ~ ", '', 'g')") }}
{% endmacro %}


{# An expression that fails the query on the first row that reaches it. #}
{% macro raise_error(message) %}
    {{ return(adapter.dispatch('raise_error', 'liftmart')(message)) }}
{% endmacro %}

{% macro duckdb__raise_error(message) %}
    {{ return('error(' ~ message ~ ')') }}
{% endmacro %}
