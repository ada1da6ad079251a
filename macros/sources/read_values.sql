{# Each macro turns a source column into one type. A value that does not fit fails the query, by name. #}

{# A float column of whole numbers reads as 7, not 7.0. #}
{% macro as_text(column) -%}
    {%- if column.kind == 'number' -%}
        case
            when {{ column.sql }} = floor({{ column.sql }}) and abs({{ column.sql }}) < 1e18
                then {{ liftmart.cast(liftmart.cast(column.sql, 'integer'), 'text') }}
            else {{ liftmart.without(liftmart.cast(column.sql, 'text'), '[.]0+$') }}
        end
    {%- else -%}
        {{ liftmart.cast(column.sql, 'text') }}
    {%- endif -%}
{%- endmacro %}


{% macro trimmed(column) %}
    {% set text = liftmart.cast(column.sql, 'text') %}
    {{ return(liftmart.strip(text) if column.kind in ['text', 'other'] else text) }}
{% endmacro %}


{% macro is_blank(column) %}
    {% if column.kind == 'text' %}
        {{ return('coalesce(' ~ liftmart.trimmed(column) ~ ", '') in ('', 'NA')") }}
    {% elif column.kind == 'number' %}
        {{ return('coalesce(' ~ liftmart.is_nan(column.sql) ~ ', true)') }}
    {% endif %}
    {{ return(column.sql ~ ' is null') }}
{% endmacro %}


{# Fails the query with a message that names the source, its file and the column. `complaint` is SQL. #}
{% macro refuse_value(source, column, complaint, kind) %}
    {% set where = [liftmart.literal(liftmart.blame(source.label, column.name)), source.place, liftmart.literal(', column ' ~ column.name ~ ': ')] %}
    {{ return(liftmart.raise_error((where + [complaint]) | join(' || '), kind)) }}
{% endmacro %}


{% macro or_refuse(source, column, parsed, kind, complaint) -%}
    {%- set quoted = "'\"' || replace(left(" ~ liftmart.trimmed(column) ~ ", 60), chr(10), ' ') || " ~ liftmart.literal('" ' ~ complaint) -%}
    case when not ({{ liftmart.is_blank(column) }}) then coalesce({{ parsed }}, {{ liftmart.refuse_value(source, column, quoted, kind) }}) end
{%- endmacro %}


{# Ids and names are text. #}
{% macro read_text(column) %}
    {% if not column %}
        {{ return(liftmart.cast('null', 'text')) }}
    {% elif column.kind in ['text', 'other'] %}
        {{ return(liftmart.known_text(liftmart.as_text(column))) }}
    {% endif %}
    {{ return('case when not (' ~ liftmart.is_blank(column) ~ ') then ' ~ liftmart.as_text(column) ~ ' end') }}
{% endmacro %}


{# 2 and 2.0 are one level. NA stays, since it may be North America. #}
{% macro level_of(column) %}
    {{ return('nullif(' ~ liftmart.without(liftmart.strip(liftmart.as_text(column)), '[.]0+$') ~ ", '')") }}
{% endmacro %}


{% macro decimal_mark(source) %}
    {{ return(source.get('decimal') or (',' if source.get('thousands') == '.' else '.')) }}
{% endmacro %}


{# A number's separators are dropped only where they stand as separators do: 1,246 or 1,24,600. #}
{% macro ungrouped(source, text) %}
    {% if not source.get('thousands') %}
        {{ return(text) }}
    {% endif %}
    {% set mark = '[' ~ {' ': ' \u00a0\u2009\u202f', "'": "'\u2019"}.get(source.thousands, source.thousands) ~ ']' %}
    {% set grouped = '[+-]?[1-9][0-9]{0,2}(' ~ mark ~ '[0-9]{2,3})*' ~ mark ~ '[0-9]{3}([' ~ liftmart.decimal_mark(source) ~ '][0-9]*)?' %}
    {{ return('case when ' ~ liftmart.matches(text, grouped) ~ ' then ' ~ liftmart.without(text, mark) ~ ' else ' ~ text ~ ' end') }}
{% endmacro %}


{% macro text_to_number(source, text) %}
    {% set text = liftmart.ungrouped(source, text) %}
    {% if liftmart.decimal_mark(source) == ',' %}
        {# A point that is left is no part of a number, so it is made unreadable. #}
        {% set text = 'replace(replace(' ~ text ~ ", '.', '?'), ',', '.')" %}
    {% endif %}
    {{ return(liftmart.try_cast(text, 'number')) }}
{% endmacro %}


{% macro read_number(source, column) -%}
    {%- if column.kind == 'boolean' -%}
        {{ return(liftmart.cast(liftmart.one_if(column.sql), 'number')) }}
    {%- elif column.kind == 'integer' -%}
        {{ return(liftmart.cast(column.sql, 'number')) }}
    {%- endif -%}
    {%- set text = liftmart.trimmed(column) -%}
    {%- set number = liftmart.cast(column.sql, 'number') if column.kind == 'number' else liftmart.text_to_number(source, text) -%}
    {%- set parsed -%}
        case
            when abs({{ number }}) < 1e75 then {{ number }}
            when lower({{ text }}) in ('true', 'yes') then 1
            when lower({{ text }}) in ('false', 'no') then 0
        end
    {%- endset -%}
    {{ liftmart.or_refuse(
        source, column, parsed, 'number',
        'is not a finite number. Correct it, or leave it empty. For marks between thousands, as in 1,246, set '
        ~ 'thousands: "," on the source. For a decimal comma, as in 12,5, set decimal: ",", and for 1.246,5 set thousands: ".".'
    ) }}
{%- endmacro %}
