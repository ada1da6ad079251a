{#
    SQL for each column in its natural type, by name, for attributes and `where` conditions.
    Times come out on the local clock, which is how a condition would state them.
#}
{% macro typed(source, columns) %}
    {% set kinds = liftmart.inferred_kinds(source, columns) if source.all_text and columns else {} %}
    {% set expressions = {} %}
    {% for column in columns %}
        {% set kind = kinds.get(column.name) %}
        {% set text = liftmart.trimmed(column) %}
        {% if column.kind == 'instant' %}
            {% set sql = liftmart.utc_to_local(liftmart.instant_to_utc(column.sql)) %}
        {% elif column.kind == 'number' %}
            {% set sql = 'case when not ' ~ liftmart.is_blank(column) ~ ' then ' ~ column.sql ~ ' end' %}
        {% elif kind == 'number' %}
            {% set sql = liftmart.text_to_number(source, text) %}
        {% elif kind == 'timestamp' %}
            {% set sql = liftmart.utc_to_local(liftmart.written_time(text)) %}
        {% elif kind == 'text' %}
            {# NA stays: in a column of text it may be North America. #}
            {% set sql = 'nullif(' ~ text ~ ", '')" %}
        {% else %}
            {% set sql = liftmart.try_cast(text, kind) if kind else column.sql %}
        {% endif %}
        {% do expressions.update({column.name: sql}) %}
    {% endfor %}
    {{ return(expressions) }}
{% endmacro %}


{# Every value is looked at: a sample would round late decimals, and join 007 to 7. #}
{% macro inferred_kinds(source, columns) %}
    {% set mark = source.get('decimal', '.') %}
    {% set times = liftmart.time_patterns() %}
    {% set patterns = {
        'integer': '[+-]?(0|[1-9][0-9]{0,17})',
        'number': '[+-]?((0|[1-9][0-9]{0,17})([' ~ mark ~ '][0-9]*)?|[' ~ mark ~ '][0-9]+)([eE][+-]?[0-9]+)?',
        'boolean': '[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]',
        'date': times.date,
        'timestamp': times.local ~ '|' ~ times.offset,
    } %}
    {% set query %}
        select
        {% for column in columns %}
            (
                select case
                    when count(*) = 0 then 'text'
                    {% for kind, pattern in patterns.items() %}
                    when count(case when not {{ liftmart.matches('cell', pattern) }} then 1 end) = 0 then '{{ kind }}'
                    {% endfor %}
                    else 'text'
                end
                from (select distinct {{ liftmart.read_text(column) }} as cell from {{ source.relation }} as raw) as cells
                where cell is not null
            ) as kind_{{ loop.index }}{{ ',' if not loop.last }}
        {% endfor %}
    {% endset %}
    {{ return(dict(zip(columns | map(attribute='name'), run_query(query)[0]))) }}
{% endmacro %}


{# The select list for a source's attributes: every column that is not one of `keys`. #}
{% macro select_attributes(source, keys) %}
    {% set numeric = [] %}
    {% for metric in liftmart.column_metrics() %}
        {% do numeric.extend([metric.column | lower, metric.get('pre_column', '') | lower]) %}
    {% endfor %}
    {% set attributes = source.columns | reject('in', keys) | list %}
    {% set typed = liftmart.typed(source, attributes) %}
    {% for column in attributes %}
        {% set is_ours = column.name | lower in liftmart.key_names() %}
        {{ liftmart.read_number(source, column) if column.name | lower in numeric else typed[column.name] }}
            as {{ liftmart.quoted(column.name ~ ('_attribute' if is_ours else '')) }},
    {% endfor %}
{% endmacro %}


{% macro key_names() %}
    {{ return(['experiment_id', 'profile_id', 'variant', 'assigned_at', 'triggered_at']) }}
{% endmacro %}


{# The attributes of a staged relation. liftmart's working columns start with its name. #}
{% macro attributes_of(relation) %}
    {% set attributes = [] %}
    {% for column in liftmart.columns_of(relation)
        if column.name | lower not in liftmart.key_names()
        and not column.name.lower().startswith('liftmart_') %}
        {% do attributes.append(dict(column, sql=liftmart.quoted(column.name))) %}
    {% endfor %}
    {{ return(attributes) }}
{% endmacro %}
