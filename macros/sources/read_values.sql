{# Each macro turns a source column into one type. A value that does not fit fails the query, by name. #}

{% macro trimmed(column) %}
    {{ return('trim(' ~ liftmart.cast(column.sql, 'text') ~ ')') }}
{% endmacro %}


{% macro is_blank(column) %}
    {% if column.kind == 'text' %}
        {{ return('coalesce(' ~ liftmart.trimmed(column) ~ ", '') in ('', 'NA')") }}
    {% elif column.kind == 'number' %}
        {{ return('coalesce(' ~ liftmart.cast(column.sql, 'number') ~ ' = ' ~ liftmart.cast("'NaN'", 'number') ~ ', true)') }}
    {% endif %}
    {{ return(column.sql ~ ' is null') }}
{% endmacro %}


{% macro or_refuse(source, column, parsed, complaint) -%}
    case when not ({{ liftmart.is_blank(column) }}) then coalesce({{ parsed }}, {{ liftmart.raise_error(
        "'Unreadable input: ' || " ~ source.place
        ~ ' || ' ~ liftmart.literal(', column ' ~ column.name ~ ': "')
        ~ ' || replace(left(' ~ liftmart.trimmed(column) ~ ", 60), chr(10), ' ')"
        ~ ' || ' ~ liftmart.literal('" ' ~ complaint)
    ) }}) end
{%- endmacro %}


{# Ids and names are text. A float column of whole numbers reads as 7, not 7.0. #}
{% macro read_text(column) -%}
    {%- if not column -%}
        {{ liftmart.cast('null', 'text') }}
    {%- else -%}
        {%- set text = liftmart.trimmed(column) -%}
        case when not ({{ liftmart.is_blank(column) }}) then {{
            liftmart.without(text, '[.]0+$') if column.kind == 'number' else text
        }} end
    {%- endif -%}
{%- endmacro %}


{% macro text_to_number(source, text) %}
    {% if source.get('decimal') == ',' %}
        {# A point could only group thousands here, so it is made unreadable. #}
        {% set text = 'replace(replace(' ~ text ~ ", '.', '?'), ',', '.')" %}
    {% endif %}
    {{ return(liftmart.try_cast(text, 'number')) }}
{% endmacro %}


{% macro read_number(source, column) -%}
    {%- if column.kind == 'boolean' -%}
        {{ return(liftmart.cast(liftmart.cast(column.sql, 'integer'), 'number')) }}
    {%- elif column.kind == 'integer' -%}
        {{ return(liftmart.cast(column.sql, 'number')) }}
    {%- endif -%}
    {%- set text = liftmart.trimmed(column) -%}
    {%- set number = liftmart.cast(column.sql, 'number') if column.kind == 'number' else liftmart.text_to_number(source, text) -%}
    {%- set parsed -%}
        case
            when abs({{ number }}) < 1e75 then {{ number }}
            when lower({{ text }}) = 'true' then 1
            when lower({{ text }}) = 'false' then 0
        end
    {%- endset -%}
    {{ liftmart.or_refuse(
        source, column, parsed,
        'is not a finite number. Correct it, or leave it empty. For a decimal comma, set decimal: ",".'
    ) }}
{%- endmacro %}
