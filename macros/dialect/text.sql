{#
    Each macro in text, time, types and sets dispatches to the file of the warehouse, or else to
    its default here. Users' names and values reach SQL only through `quoted` and `literal`.
#}

{% macro quoted(name) %}
    {{ return(adapter.dispatch('quoted', 'liftmart')(name | string)) }}
{% endmacro %}

{% macro default__quoted(name) %}
    {{ return('"' ~ name | replace('"', '""') ~ '"') }}
{% endmacro %}


{# A column of the user's, in the letter case that the warehouse reported. #}
{% macro exact_name(name) %}
    {{ return(adapter.dispatch('exact_name', 'liftmart')(name)) }}
{% endmacro %}

{% macro default__exact_name(name) %}
    {{ return(liftmart.quoted(name)) }}
{% endmacro %}


{% macro literal(value) %}
    {% if value is none or value is undefined %}
        {{ return(liftmart.cast('null', 'text')) }}
    {% endif %}
    {{ return(adapter.dispatch('literal', 'liftmart')(value | string)) }}
{% endmacro %}

{% macro default__literal(text) %}
    {{ return("'" ~ text | replace('\\', '\\\\') | replace("'", "\\'") | replace('\n', '\\n') | replace('\r', '\\r') ~ "'") }}
{% endmacro %}


{% macro literals(values) %}
    {% set listed = [] %}
    {% for value in values %}
        {% do listed.append(liftmart.literal(value)) %}
    {% endfor %}
    {{ return(listed | join(', ') or liftmart.cast('null', 'text')) }}
{% endmacro %}


{#
    A user's condition. The line break keeps a trailing comment from swallowing the bracket. A run
    respells its quotes for the warehouse. Plain dbt can't, and would read "a column" as text.
#}
{% macro condition(sql, source) %}
    {% do liftmart.check_quotes(sql) %}
    {% set spelt = source.get('conditions', {}).get(sql, sql) if liftmart.setting('is_run') or not sql else liftmart.with_paths(sql) %}
    {{ return('(' ~ spelt ~ '\n)' if sql else 'true') }}
{% endmacro %}


{% macro check_quotes(sql) %}
    {% if sql and not liftmart.setting('is_run') and target.type in ['spark', 'databricks', 'bigquery'] %}
        {% set rest = liftmart.pieces_of(sql) | rejectattr('name') | map(attribute='sql') | join %}
        {% if '"' in rest or "''" in rest %}
            {% do liftmart.refuse('', 'plain dbt passes a condition on as it is, so quote it as ' ~ target.type ~ ' does: ' ~ sql) %}
        {% endif %}
    {% endif %}
{% endmacro %}


{# Whether the whole text fits. Patterns keep to what POSIX, Java and RE2 all read alike. #}
{% macro matches(text, pattern) %}
    {{ return(adapter.dispatch('matches', 'liftmart')(text, liftmart.literal('^(' ~ pattern ~ ')$'))) }}
{% endmacro %}

{% macro default__matches(text, pattern) %}
    {{ return('regexp_like(' ~ text ~ ', ' ~ pattern ~ ')') }}
{% endmacro %}


{# Whether some part of the text fits a user's pattern. #}
{% macro contains_match(text, pattern) %}
    {{ return(adapter.dispatch('contains_match', 'liftmart')(text, pattern)) }}
{% endmacro %}

{% macro default__contains_match(text, pattern) %}
    {{ return(adapter.dispatch('matches', 'liftmart')(text, liftmart.literal(pattern))) }}
{% endmacro %}


{% macro without(text, pattern) %}
    {{ return(adapter.dispatch('without', 'liftmart')(text, liftmart.literal(pattern))) }}
{% endmacro %}

{% macro default__without(text, pattern) %}
    {{ return('regexp_replace(' ~ text ~ ', ' ~ pattern ~ ", '')") }}
{% endmacro %}


{# Without Unicode's spaces, or the `more` characters, at either end. #}
{% macro strip(text, more='') %}
    {% set spaces = ' \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000' %}
    {{ return(adapter.dispatch('strip', 'liftmart')(text, liftmart.literal(spaces ~ more), more)) }}
{% endmacro %}

{% macro default__strip(text, characters, more) %}
    {{ return('trim(' ~ text ~ ', ' ~ characters ~ ')') }}
{% endmacro %}


{# Stripped of all that can't be seen, and NULL if that leaves nothing or NA. #}
{% macro known_text(text) %}
    {{ return(adapter.dispatch('known_text', 'liftmart')(text)) }}
{% endmacro %}

{% macro default__known_text(text) %}
    {{ return('nullif(nullif(' ~ liftmart.strip(text, '\t\r\n\u200b\ufeff') ~ ", ''), 'NA')") }}
{% endmacro %}


{# An expression of the given kind that fails the query on the first row that reaches it. #}
{% macro raise_error(message, kind) %}
    {{ return(liftmart.cast(adapter.dispatch('raise_error', 'liftmart')(message), kind)) }}
{% endmacro %}

{% macro default__raise_error(message) %}
    {{ return('error(' ~ message ~ ')') }}
{% endmacro %}
