{% macro postgres__quoted(name) %}
    {% if name.encode() | length > 63 %}
        {% do liftmart.refuse('', 'Postgres would cut the column name ' ~ name ~ ' to 63 bytes. Shorten it.') %}
    {% endif %}
    {{ return(liftmart.default__quoted(name)) }}
{% endmacro %}

{# A long path is cut alike where a run stores it and where a model reads it. #}
{% macro postgres__exact_name(name) %}
    {{ return(liftmart.default__quoted(name)) }}
{% endmacro %}

{% macro postgres__literal(text) %}
    {{ return(('E' if '\\' in text else '') ~ "'" ~ text | replace('\\', '\\\\') | replace("'", "''") ~ "'") }}
{% endmacro %}

{# Here a word's edge is \y, and \b is a backspace. #}
{% macro postgres__contains_match(text, pattern) %}
    {% set pieces = [] %}
    {% for piece in modules.re.findall('(?s)\\\\.|.', pattern) %}
        {% do pieces.append({'\\b': '\\y', '\\B': '\\Y'}.get(piece, piece)) %}
    {% endfor %}
    {{ return(liftmart.postgres__matches(text, liftmart.literal(pieces | join))) }}
{% endmacro %}


{% macro postgres__matches(text, pattern) %}
    {{ return('(' ~ text ~ ' ~ ' ~ pattern ~ ')') }}
{% endmacro %}

{% macro postgres__without(text, pattern) %}
    {{ return('regexp_replace(' ~ text ~ ', ' ~ pattern ~ ", '', 'g')") }}
{% endmacro %}

{# A failed cast quotes its input. version() keeps the planner from trying the cast ahead of time. #}
{% macro postgres__raise_error(message) %}
    {{ return('cast(cast(' ~ message ~ ' || left(version(), 0) as bigint) as text)') }}
{% endmacro %}


{# Postgres would take these for abbreviations of fixed offsets. Each city is the zone's modern name. #}
{% macro postgres__change_zone(timestamp, old, new) %}
    {% set cities = {
        "'CET'": "'Europe/Brussels'", "'MET'": "'Europe/Brussels'", "'EET'": "'Europe/Athens'", "'WET'": "'Europe/Lisbon'",
    } %}
    {{ return(liftmart.default__change_zone(timestamp, cities.get(old, old), cities.get(new, new))) }}
{% endmacro %}

{% macro postgres__instant_to_utc(instant) %}
    {{ return("timezone('UTC', " ~ instant ~ ')') }}
{% endmacro %}

{% macro postgres__to_epoch(timestamp) %}
    {{ return('cast(extract(epoch from ' ~ timestamp ~ ') * 1000000 as bigint)') }}
{% endmacro %}

{% macro postgres__from_epoch(microseconds) %}
    {{ return("(timestamp '1970-01-01' + interval '1 microsecond' * " ~ microseconds ~ ')') }}
{% endmacro %}

{# to_timestamp() makes something of text that does not fit, so a pattern checks it first. #}
{% macro postgres__parse_time(text, format) %}
    {% set codes = {
        'Y': 'YYYY', 'y': 'YY', 'm': 'MM', 'd': 'DD', 'b': 'Mon', 'B': 'Month',
        'H': 'HH24', 'I': 'HH12', 'M': 'MI', 'S': 'SS', 'f': 'US', 'p': 'AM', 'z': 'TZH:TZM',
    } %}
    {% set patterns = {
        'Y': '[0-9]{4}', 'm': '(0?[1-9]|1[0-2])', 'b': '[A-Za-z]{3}', 'B': '[A-Za-z]+',
        'f': '[0-9]{1,6}', 'p': '[AaPp][Mm]', 'z': '[+-][0-9]{2}(:[0-9]{2})?',
    } %}
    {% set pattern = [] %}
    {% for token in modules.re.findall('%-?.|.', format) %}
        {% do pattern.append(patterns.get(token[-1], '[0-9]{1,2}') if token[0] == '%' else modules.re.escape(token)) %}
    {% endfor %}
    {% set zone = '' if '%z' in format else ' +00:00' %}
    {% set stated = liftmart.literal(liftmart.translated_format(format ~ (' %z' if zone), codes, '"')) %}
    {% set parsed = liftmart.instant_to_utc('to_timestamp(' ~ text ~ " || '" ~ zone ~ "', " ~ stated ~ ')') %}
    {{ return('case when ' ~ liftmart.matches(text, pattern | join) ~ ' then ' ~ parsed ~ ' end') }}
{% endmacro %}


{% macro postgres__cast_or_null(text, kind) %}
    {{ return(liftmart.cast(text, kind)) }}
{% endmacro %}

{% macro postgres__compact_array(values, kind) %}
    {{ return('array_remove(' ~ liftmart.array_of(values, kind) ~ ', null)') }}
{% endmacro %}

{% macro postgres__hash_of(values) %}
    {{ return('hashtextextended(cast(row(' ~ values | join(', ') ~ ') as text), 0)') }}
{% endmacro %}

{# Working tables are not worth logging, and compiling a long query can take minutes. The driver has begun a transaction. #}
{% macro postgres__replace_table(relation, query) -%}
    {%- set is_view = config.get('meta').is_view -%}
    set local jit = off;
    drop {{ 'view' if is_view else 'table' }} if exists {{ relation }} cascade;
    create {{ 'view' if is_view else 'unlogged table' }} {{ relation }} as (
        {{ query }}
    );
    {{ 'analyze ' ~ relation ~ ';' if not is_view }}
    commit
{%- endmacro %}
