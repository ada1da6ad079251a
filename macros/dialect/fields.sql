{#
    Fields of JSON. A run renders this file too, for the files and tables that it narrows before dbt
    starts, so it uses nothing but plain Jinja, `adapter.dispatch`, `liftmart.literal` and itself.
#}

{#
    The text at a dotted path in a column of that `type`. A list is searched for an entry with that key,
    as GA4 has them, or else stands for its first element. If `is_strict`, broken JSON fails the query.
#}
{% macro field_text(column, type, path, is_strict) -%}
    {%- set type, keys, in_object, in_list = type | upper, path.split('.'), [], [] -%}
    {%- set is_text = type.startswith(('VARCHAR', 'CHAR', 'TEXT', 'STRING')) and not type.endswith(']') -%}
    {%- set json = adapter.dispatch('as_json', 'liftmart')(column, is_text, is_strict) -%}
    {%- set text_at = adapter.dispatch('json_text', 'liftmart') -%}
    {#- Any one run of the parts may be a single key that has dots. -#}
    {%- for first in range(keys | length) -%}
        {%- for last in range(first + (2 if first else 1), keys | length + 1) -%}
            {%- set steps = keys[:first] + [keys[first:last] | join('.')] + keys[last:] -%}
            {%- do in_object.append(text_at(json, steps)) -%}
            {%- do in_list.append(text_at(json, steps if keys[0].isdigit() else ['0'] + steps)) -%}
        {%- endfor -%}
    {%- endfor -%}
    {%- set entry, in_entry = adapter.dispatch('json_entry', 'liftmart')(json, liftmart.literal(path)), [] -%}
    {%- for kind in ['string_value', 'int_value', 'double_value', 'float_value'] -%}
        {%- do in_entry.append(text_at(entry, ['value', kind])) -%}
    {%- endfor -%}
    {%- set of_object, of_list = 'coalesce(' ~ in_object | join(', ') ~ ', null)', 'coalesce(' ~ (in_entry + in_list) | join(', ') ~ ')' -%}
    {%- set blanks = ["''", "'-'", "'na'", "'n/a'", "'nan'", "'none'", "'null'", liftmart.literal('\\n')] -%}
    case
        {%- if is_text %}
        when {{ column ~ " like '{%'" }} then {{ of_object }}
        when ltrim({{ column }}) like '[%' then {{ of_list }}
        when {{ 'lower(trim(' ~ column ~ ')) not in (' ~ blanks | join(', ') ~ ')' if is_strict else column ~ " like '%{%'" }} then {{ of_object }}
        {%- else %}
        when {{ adapter.dispatch('is_json_list', 'liftmart')(json) }} then {{ of_list }}
        else {{ of_object }}
        {%- endif %}
    end
{%- endmacro %}


{% macro bracketed(steps) -%}
    {%- for step in steps -%}
        {%- set quote = "'" if '"' in step else '"' -%}
        [{{ step if step.isdigit() else quote ~ step ~ quote }}]
    {%- endfor -%}
{%- endmacro %}


{% macro parsed_json(text) -%}
    {{ adapter.dispatch('as_json', 'liftmart')(text, true, true) }}
{%- endmacro %}


{% macro duckdb__as_json(column, is_text, is_strict) -%}
    {{ 'to_json(' ~ column ~ ')' if not is_text else column if is_strict else 'try_cast(' ~ column ~ ' as json)' }}
{%- endmacro %}

{% macro duckdb__is_json_list(json) -%}
    starts_with({{ json }}, '[')
{%- endmacro %}

{% macro duckdb__json_text(json, steps) -%}
    {%- set pointer = '/' ~ steps | map('replace', '~', '~0') | map('replace', '/', '~1') | join('/') -%}
    json_extract_string({{ json }}, {{ liftmart.literal(pointer) }})
{%- endmacro %}

{% macro duckdb__json_entry(json, key) -%}
    json_extract({{ json }}, '/' || (list_position(json_extract_string({{ json }}, '$[*].key'), {{ key }}) - 1))
{%- endmacro %}


{# Before version 16, no cast passes over broken JSON. #}
{% macro postgres__as_json(column, is_text, is_strict) -%}
    {{ 'cast(' ~ column ~ ' as jsonb)' if is_text else 'to_jsonb(' ~ column ~ ')' }}
{%- endmacro %}

{% macro postgres__is_json_list(json) -%}
    jsonb_typeof({{ json }}) = 'array'
{%- endmacro %}

{% macro postgres__json_text(json, steps) -%}
    jsonb_extract_path_text({{ json }}{% for step in steps %}, {{ liftmart.literal(step) }}{% endfor %})
{%- endmacro %}

{% macro postgres__json_entry(json, key) -%}
    jsonb_path_query_first({{ json }}, '$[*] ? (@.key == $key)', jsonb_build_object('key', cast({{ key }} as text)))
{%- endmacro %}


{% macro spark__as_json(column, is_text, is_strict) -%}
    {{ 'parse_json' if is_strict else 'try_parse_json' }}({{ column if is_text else 'to_json(' ~ column ~ ')' }})
{%- endmacro %}

{% macro spark__is_json_list(json) -%}
    startswith(to_json({{ json }}), '[')
{%- endmacro %}

{% macro spark__json_text(json, steps) -%}
    try_variant_get({{ json }}, {{ liftmart.literal('$' ~ liftmart.bracketed(steps)) }}, 'string')
{%- endmacro %}

{% macro spark__json_entry(json, key) -%}
    get(filter(try_cast({{ json }} as array<variant>), entry -> try_variant_get(entry, '$.key', 'string') = {{ key }}), 0)
{%- endmacro %}


{% macro bigquery__as_json(column, is_text, is_strict) -%}
    {{ ('' if is_strict else 'safe.') ~ 'parse_json(' ~ column ~ ", wide_number_mode => 'round')" if is_text else 'to_json(' ~ column ~ ')' }}
{%- endmacro %}

{% macro bigquery__is_json_list(json) -%}
    json_type({{ json }}) = 'array'
{%- endmacro %}

{% macro bigquery__json_text(json, steps) -%}
    json_value({{ json }}{% for step in steps %}[{{ step if step.isdigit() else liftmart.literal(step) }}]{% endfor %}, '$')
{%- endmacro %}

{% macro bigquery__json_entry(json, key) -%}
    (select any_value(entry) from unnest(json_query_array({{ json }}, '$')) as entry where json_value(entry, '$.key') = {{ key }})
{%- endmacro %}


{% macro snowflake__as_json(column, is_text, is_strict) -%}
    {{ 'to_variant' if not is_text else 'parse_json' if is_strict else 'try_parse_json' }}({{ column }})
{%- endmacro %}

{% macro snowflake__is_json_list(json) -%}
    is_array({{ json }})
{%- endmacro %}

{% macro snowflake__json_text(json, steps) -%}
    cast(get_path({{ json }}, {{ liftmart.literal(liftmart.bracketed(steps)) }}) as text)
{%- endmacro %}

{% macro snowflake__json_entry(json, key) -%}
    filter(to_array({{ json }}), entry -> cast(get_path(entry, 'key') as text) = {{ key }})[0]
{%- endmacro %}
