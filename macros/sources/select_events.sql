{#
    One log in the shape that all logs share. Each metric has an input column,
    which is NULL on every event that the metric does not count.
    Without a name this gives the shape and no rows.
#}
{% macro select_events(name=none) %}
    {% set source = liftmart.open_source(liftmart.setting('logs')[name], 'logs.' ~ name) if name else none %}
    {% set source = source if execute else none %}
    {% set metrics = liftmart.event_readers() %}
    {% set own = metrics | selectattr('log', 'eq', name) | list %}
    {% set groups = source.get('completeness_by', []) if source else [] %}

    select
        liftmart_log_name as log_name,
        liftmart_event_id as event_id,
        liftmart_profile_id as profile_id,
        liftmart_occurred_at as occurred_at,
        liftmart_ingested_at as ingested_at,
        liftmart_is_date as is_written_as_date,
        {% for group in liftmart.group_columns() %}
        {{ 'liftmart_' ~ group if loop.index <= groups | length else liftmart.cast('null', 'text') }} as {{ group }},
        {% endfor %}
        {% for metric in metrics %}
        {% if metric in own %}
        case when {{ liftmart.condition(metric.get('where')) }} then liftmart_value_{{ own.index(metric) }} end
        {% else %}
        {{ liftmart.cast('null', liftmart.input_kind(metric)) }}
        {% endif %}
            as {{ metric.input }},
        {% endfor %}
        case
            when false then {{ liftmart.cast('null', 'text') }}
            {% for metric in own if metric.get('value') %}
            when liftmart_value_{{ own.index(metric) }} is null and {{ liftmart.condition(metric.get('where')) }}
                then {{ liftmart.literal(metric.value) }}
            {% endfor %}
        end as blank_column,
        case
            when false then {{ liftmart.cast('null', 'text') }}
            {% for column, texts in liftmart.compared_texts(own).items() if liftmart.find_column(source.columns, column) %}
            {% set cell = liftmart.cast(liftmart.quoted(column), 'text') %}
            {% set loosened = [] %}
            {% for text in texts %}
                {% do loosened.append(liftmart.loosened(text)) %}
            {% endfor %}
            when {{ cell }} not in ({{ texts | join(', ') }}) and {{ liftmart.loosened(cell) }} in ({{ loosened | join(', ') }})
                then {{ liftmart.literal(column) }}
            {% endfor %}
        end as near_miss_column
    from ({{ liftmart.select_typed_events(name, source, own) }}) as typed
{% endmacro %}


{% macro select_typed_events(name, source, metrics) %}
    {% set occurred_at = source and liftmart.key_column(source, 'occurred_at', required=true) %}
    select
        {% if source %}
        {% set conditions = metrics | map(attribute='where', default='') | join(' ') | lower %}
        {% set mentioned = [] %}
        {% for column in source.columns if column.name | lower | replace('"', '""') in conditions %}
            {% do mentioned.append(column) %}
        {% endfor %}
        {% for column, sql in liftmart.typed(source, mentioned).items() %}
        {{ sql }} as {{ liftmart.quoted(column) }},
        {% endfor %}
        {% for group in source.get('completeness_by', []) %}
        coalesce({{ liftmart.trimmed(liftmart.source_column(source, group)) }}, '') as liftmart_group_{{ loop.index }},
        {% endfor %}
        {% endif %}
        {% for metric in metrics %}
        {% set value = metric.get('value') and liftmart.source_column(source, metric.value) %}
        {% if not value %}
        1
        {% elif liftmart.input_kind(metric) == 'text' %}
        nullif({{ liftmart.trimmed(value) }}, '')
        {% else %}
        {{ liftmart.read_number(source, value) }}
        {% endif %}
            as liftmart_value_{{ loop.index0 }},
        {% endfor %}
        {{ liftmart.literal(name) }} as liftmart_log_name,
        {{ liftmart.read_text(source and liftmart.key_column(source, 'event_id')) }} as liftmart_event_id,
        {{ liftmart.read_text(source and liftmart.key_column(source, 'profile_id', required=true)) }} as liftmart_profile_id,
        {{ liftmart.read_time(source, occurred_at) }} as liftmart_occurred_at,
        {{ liftmart.read_time(source, source and liftmart.key_column(source, 'ingested_at')) }} as liftmart_ingested_at,
        {{ liftmart.is_written_as_date(source, occurred_at) if source else 'false' }} as liftmart_is_date
    {{ 'from ' ~ source.relation ~ ' as raw' if source else 'limit 0' }}
{% endmacro %}


{# A user's condition. The line break keeps a trailing comment from swallowing the bracket. #}
{% macro condition(sql) %}
    {{ return('(' ~ sql ~ '\n)' if sql else 'true') }}
{% endmacro %}


{# The texts that conditions compare each column with, as in genre = 'anime', still quoted. #}
{% macro compared_texts(metrics) %}
    {% set text = "'(?:[^']|'')*'" %}
    {% set comparison = '(\\w+|"[^"]+")\\s*(?:=|<>|!=|\\s(?:not\\s+)?in\\s*[(])((?:\\s*,?\\s*' ~ text ~ ')+)' %}
    {% set found = {} %}
    {% for metric in metrics if metric.get('where') %}
        {% for column, texts in modules.re.findall(comparison, metric.where, modules.re.IGNORECASE) %}
            {% do found.setdefault(column.strip('"'), []).extend(modules.re.findall(text, texts)) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Without what hand-typed labels differ by: letter case, odd spaces and a full stop. #}
{% macro loosened(text) %}
    {{ return('lower(trim(replace(' ~ text ~ ", chr(160), ' '), ' .'))") }}
{% endmacro %}
