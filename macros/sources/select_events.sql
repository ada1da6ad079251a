{#
    One log in the shape that all logs share. Each reader has an input column, which is NULL on
    every event that it does not count. Without a name this gives the shape and no rows.
    `part` narrows what is read, as in `select_logs`.
#}
{% macro select_events(name=none, part={}) %}
    {% set source = liftmart.open_source(liftmart.setting('logs')[name], 'logs.' ~ name) if name else none %}
    {% set source = source if execute else none %}
    {% set inputs = liftmart.event_inputs() %}
    {% set own = inputs | selectattr('log', 'eq', name) | list if source else [] %}
    {% set groups = source.get('completeness_by', []) if source else [] %}

    select
        liftmart_log_name as log_name,
        case
            when liftmart_event_id is not null then {{ liftmart.hash_of(['liftmart_log_name', 'liftmart_event_id']) }}
        end as liftmart_key,
        liftmart_event_id as event_id,
        liftmart_profile_id as profile_id,
        liftmart_occurred_at as occurred_at,
        case when {{ liftmart.is_plausible('liftmart_ingested_at') }} then liftmart_ingested_at end as ingested_at,
        liftmart_is_date as is_written_as_date,
        {% for group in liftmart.group_columns() %}
        {{ 'liftmart_' ~ group if loop.index <= groups | length else liftmart.cast('null', 'text') }} as {{ group }},
        {% endfor %}
        {% for reader in inputs %}
        {% if reader in own %}
        case when {{ liftmart.condition(reader.where, source.columns) }} then {{ reader.value_alias }} end
        {% else %}
        {{ liftmart.cast('null', reader.kind) }}
        {% endif %}
            as {{ reader.input }},
        {% endfor %}
        case
            when false then {{ liftmart.cast('null', 'text') }}
            {% for reader in own if reader.value %}
            when {{ reader.value_alias }} is null and {{ liftmart.condition(reader.where, source.columns) }}
                then {{ liftmart.literal(reader.value) }}
            {% endfor %}
        end as blank_column
    from ({{ liftmart.select_typed_events(name, source, own, part) }}) as typed
{% endmacro %}


{% macro select_typed_events(name, source, readers, part) %}
    {% set occurred_at = source and liftmart.key_column(source, 'occurred_at', required=true) %}
    select
        {% if source %}
        {% set conditions = readers | map(attribute='where') | select | join(' ') | lower %}
        {% set mentioned = [] %}
        {% for column in source.columns if column.name | lower | replace('"', '""') in conditions %}
            {% do mentioned.append(column) %}
        {% endfor %}
        {% set typed = liftmart.typed(source, mentioned) %}
        {% for column, sql in typed.items() %}
        {{ sql }} as {{ liftmart.quoted(column) }},
        {% endfor %}
        {% for group in source.get('completeness_by', []) %}
        coalesce({{ liftmart.trimmed(liftmart.source_column(source, group)) }}, '') as liftmart_group_{{ loop.index }},
        {% endfor %}
        {% endif %}
        {% for reader in readers | unique(attribute='value_alias') %}
        {{ liftmart.event_value(source, reader) }} as {{ reader.value_alias }},
        {% endfor %}
        {{ liftmart.literal(name) }} as liftmart_log_name,
        {{ liftmart.read_text(source and liftmart.key_column(source, 'event_id')) }} as liftmart_event_id,
        {{ liftmart.read_text(source and liftmart.key_column(source, 'profile_id', required=true)) }} as liftmart_profile_id,
        {{ liftmart.read_time(source, occurred_at) }} as liftmart_occurred_at,
        {{ liftmart.read_time(source, source and liftmart.key_column(source, 'ingested_at')) }} as liftmart_ingested_at,
        {{ liftmart.is_written_as_date(source, occurred_at) if source else 'false' }} as liftmart_is_date
    {% if source %}
    from {{ source.relation }} as raw
    where {{ liftmart.is_in_part(name, source, occurred_at, part) }}
    {% else %}
    from (select 1 as one) as no_rows
    where false
    {% endif %}
{% endmacro %}


{% macro event_value(source, reader) %}
    {% if not reader.value %}
        {% set tests = ['true'] %}
        {% for name, label in reader.labels.items() %}
            {% set text = liftmart.trimmed(liftmart.source_column(source, name)) %}
            {% do tests.append('lower(coalesce(' ~ text ~ ", '')) = lower(" ~ liftmart.literal(label) ~ ')') %}
        {% endfor %}
        {{ return(liftmart.cast('case when ' ~ tests | join(' and ') ~ ' then 1 end' if reader.labels else '1', 'integer')) }}
    {% endif %}
    {% set column = liftmart.source_column(source, reader.value) %}
    {% set text = 'nullif(' ~ liftmart.trimmed(column) ~ ", '')" %}
    {% if reader.kind == 'number' %}
        {{ return(liftmart.read_number(source, column)) }}
    {% elif reader.kind == 'text' %}
        {{ return(text) }}
    {% endif %}
    {# Counting distinct integers is much faster, and one profile's few values never share a hash. #}
    {% set value = column.sql if column.kind == 'integer' else text %}
    {{ return('case when ' ~ value ~ ' is not null then ' ~ liftmart.hash_of([value]) ~ ' end') }}
{% endmacro %}


{# On the source's own columns, so that it can skip files and partitions. Two days cover any zone. #}
{% macro is_in_part(name, source, occurred_at, part) -%}
    true
    {% if part.get('is_new') and 'new_files' in source %}
    and {{ 'raw.liftmart_file in (' ~ liftmart.literals(source.new_files) ~ ')' if source.new_files else 'false' }}
    {% endif %}
    {% if part.get('keys') %}
    {% set event_id = liftmart.read_text(liftmart.key_column(source, 'event_id')) %}
    and {{ liftmart.hash_of([liftmart.literal(name), event_id]) }} in (select wanted.liftmart_key from {{ part['keys'] }} as wanted)
    {% endif %}
    {% for bound, comparison, slack in [('since', '>=', -172800), ('until', '<=', 172800)]
        if part.get(bound) and occurred_at.kind in ['date', 'timestamp', 'instant'] %}
    and {{ occurred_at.sql }} {{ comparison }} {{ liftmart.cast(liftmart.add_seconds(part[bound], slack), occurred_at.kind) }}
    {% endfor %}
{%- endmacro %}
