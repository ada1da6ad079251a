{#
    The rows of every log in one shape, repeats included. These arguments spare reading all of them:

    is_new         only the files that the last run had not seen
    since, until   at least the events between these times
    keys           at least the events whose event_key is in this relation
    logs           only the events of these logs

    A log that is partly read has no events before its `read_from`.
#}
{% macro select_events(is_new=false, since=none, until=none, keys=none, logs=none) %}
    {% set inputs, groups = liftmart.inputs(), liftmart.group_columns() %}
    {% for name, log in (liftmart.setting('logs') or {'': none}).items() %}
    {% set source = liftmart.open_source(log, 'logs.' ~ name) if log else none %}
    {% set source = source if execute and (logs is none or name in logs) else none %}
    {% set own = inputs | selectattr('log', 'eq', name) | list if source else [] %}
    {{ 'union all' if not loop.first }}
    select
        liftmart_log_name as log_name,
        cast({{ loop.index }} as smallint) as log_number,
        case when liftmart_event_id is not null then {{ liftmart.hash_of(['liftmart_log_name', 'liftmart_event_id']) }} end as event_key,
        liftmart_event_id as event_id,
        liftmart_profile_id as profile_id,
        liftmart_occurred_at as occurred_at,
        liftmart_ingested_at as ingested_at,
        liftmart_is_date as is_written_as_date,
        {%- for group in groups %}
        liftmart_{{ group }} as {{ group }},
        {%- endfor %}
        {%- for input in inputs | unique(attribute='filter') %}
        {{ 'coalesce(' ~ liftmart.condition(input.where, source) ~ ' and liftmart_' ~ input.filter ~ ', false)' if source and input.log == name else 'false' }}
            as {{ input.filter }},
        {%- endfor %}
        {%- for input in inputs | selectattr('column') | unique(attribute='column') %}
        {{ liftmart.counted_value(source, own, input) }} as {{ input.column }},
        {%- endfor %}
        -- What a run at as_of could have seen. An event with no time stays, for the guard to count.
        (liftmart_occurred_at is null or liftmart_occurred_at <= {{ liftmart.as_of() }})
            and (liftmart_ingested_at is null or liftmart_ingested_at <= {{ liftmart.as_of() }}) as is_visible
    from (
        {{ liftmart.select_typed_events(name, source, own, groups) }}
        {% if source %}
        from {{ source.relation }} as raw
        where {{ liftmart.is_wanted(name, source, is_new, since, until, keys) }}
        {% else %}
        from (select 1 as one) as no_rows
        where false
        {% endif %}
    ) as liftmart_typed
    {% if name in liftmart.partly_read_logs() %}
    where liftmart_occurred_at >= {{ liftmart.timestamp_of(log.scan.read_from) }} or liftmart_occurred_at is null
    {% endif %}
    {% endfor %}
{% endmacro %}


{# The select list of one log: the columns that its conditions name, and then liftmart's own. #}
{% macro select_typed_events(name, source, inputs, groups) %}
    {% set occurred_at = source and liftmart.key_column(source, 'occurred_at', required=true) %}
    {% set ingested_at = liftmart.read_time(source, source and liftmart.key_column(source, 'ingested_at')) %}
    {% set wheres = inputs | map(attribute='where') | select | list %}
    {% set fields = liftmart.fields_named(source, wheres) if source and not liftmart.setting('is_run') else [] %}
    {% set conditions = (wheres + (source.get('conditions', {}).values() | list if source else [])) | join(' ') | lower | replace('""', '"') | replace('``', '`') %}
    select
        {%- for column in (source.columns + fields if source else []) if column.name | lower in conditions or column in fields %}
        {{ liftmart.natural_value(source, column) }} as {{ liftmart.quoted(column.name) }},
        {%- endfor %}
        {%- for group in groups %}
        {%- set column = (source.get('completeness_by', []) if source else [])[loop.index0] %}
        {{ 'coalesce(' ~ liftmart.trimmed(liftmart.source_column(source, column)) ~ ", '')" if column else liftmart.literal(none) }}
            as liftmart_{{ group }},
        {%- endfor %}
        {%- for input in inputs | unique(attribute='filter') %}
        true
        {%- for column, label in input.labels.items() %}
            and lower(coalesce({{ liftmart.trimmed(liftmart.source_column(source, column)) }}, '')) = lower({{ liftmart.literal(label) }})
        {%- endfor %} as liftmart_{{ input.filter }},
        {%- endfor %}
        {%- for input in inputs | selectattr('column') | unique(attribute='column') %}
        {{ liftmart.source_column(source, input.value).sql if liftmart.is_number_in_text(source, input) else liftmart.event_value(source, input) }}
            as {{ input.column }},
        {%- endfor %}
        {{ source.place if source else liftmart.literal(none) }} as liftmart_place,
        {{ liftmart.cast(liftmart.literal(name), 'text') }} as liftmart_log_name,
        {{ liftmart.read_text(source and liftmart.key_column(source, 'event_id')) }} as liftmart_event_id,
        {{ liftmart.read_text(source and liftmart.key_column(source, 'profile_id', required=true)) }} as liftmart_profile_id,
        {{ liftmart.read_time(source, occurred_at) }} as liftmart_occurred_at,
        case when {{ liftmart.is_plausible(ingested_at) }} then {{ ingested_at }} end as liftmart_ingested_at,
        {{ liftmart.is_written_as_date(source, occurred_at) if source else 'false' }} as liftmart_is_date
{% endmacro %}


{% macro is_number_in_text(source, input) %}
    {{ return(input.kind == 'number' and liftmart.source_column(source, input.value).kind == 'text') }}
{% endmacro %}


{# Other kinds of event may hold words under the same name, so text is read as a number only where some input counts it. #}
{% macro counted_value(source, own, input) %}
    {% set users = own | selectattr('column', 'eq', input.column) | list %}
    {% if not users or not liftmart.is_number_in_text(source, users[0]) %}
        {{ return(input.column if users else liftmart.cast('null', input.kind)) }}
    {% endif %}
    {% set conditions = [] %}
    {% for user in users | unique(attribute='filter') %}
        {% do conditions.append(liftmart.condition(user.where, source)) %}
    {% endfor %}
    {% set column = dict(liftmart.source_column(source, input.value), sql=input.column) %}
    {{ return('case when ' ~ conditions | join(' or ') ~ ' then ' ~ liftmart.read_number(dict(source, place='liftmart_place'), column) ~ ' end') }}
{% endmacro %}


{% macro event_value(source, input) %}
    {% set column = liftmart.source_column(source, input.value) %}
    {% set text = 'nullif(' ~ liftmart.trimmed(column) ~ ", '')" %}
    {% if input.kind != 'integer' %}
        {{ return(liftmart.read_number(source, column) if input.kind == 'number' else text) }}
    {% endif %}
    {# Counting distinct integers is much faster, and one profile's few values never share a hash. #}
    {% set value = column.sql if column.kind == 'integer' else text %}
    {{ return('case when ' ~ value ~ ' is not null then ' ~ liftmart.hash_of([value]) ~ ' end') }}
{% endmacro %}


{# On the source's own columns, so that it can skip files and partitions. Two days cover any zone. #}
{% macro is_wanted(name, source, is_new, since, until, keys) -%}
    {%- set occurred_at = liftmart.key_column(source, 'occurred_at') -%}
    true
    {%- if is_new and 'new_files' in source %}
    and {{ 'raw.liftmart_file in (' ~ liftmart.literals(source.new_files) ~ ')' if source.new_files else 'false' }}
    {%- endif %}
    {%- if keys %}
    and {{ liftmart.hash_of([liftmart.literal(name), liftmart.read_text(liftmart.key_column(source, 'event_id'))]) }}
        in (select wanted.event_key from {{ keys }} as wanted)
    {%- endif %}
    {%- for bound, comparison, slack in [(since, '>=', -172800), (until, '<=', 172800)]
        if bound and occurred_at.kind in ['date', 'timestamp', 'instant'] %}
    and {{ occurred_at.sql }} {{ comparison }} {{ liftmart.cast(liftmart.add_seconds(bound, slack), occurred_at.kind) }}
    {%- endfor %}
{%- endmacro %}


{# The visible events, each once. Repeats are few, so setting them aside beats ranking every event. #}
{% macro select_distinct_events(since=none, until=none, logs=none) -%}
    {%- set repeats = ref('int_liftmart__repeated_events') -%}
    {%- set columns = (['log_name', 'log_number', 'profile_id', 'occurred_at'] + liftmart.input_columns()) | join(', ') -%}
    select {{ columns }}
    from ({{ liftmart.select_events(since=since, until=until, logs=logs) }}) as events
    {{ liftmart.where_not_in(repeats, 'events', 'event_key') }} and is_visible

    union all

    select {{ columns }}
    from {{ repeats }}
    where copy_number = 1{{ ' and log_name in (' ~ liftmart.literals(logs) ~ ')' if logs }}
{%- endmacro %}
