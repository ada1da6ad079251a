{#
    SQL for each column in its natural type, by name, for attributes and `where` conditions.
    Times come out on the local clock, which is how a condition would state them.
#}
{% macro typed(source, columns) %}
    {% set kinds = liftmart.inferred_kinds(source, columns) %}
    {% set expressions = {} %}
    {% for column in columns %}
        {% set kind = kinds.get(column.name) %}
        {% set text = liftmart.trimmed(column) %}
        {% if column.kind == 'instant' %}
            {% set sql = liftmart.utc_to_local(liftmart.instant_to_utc(column.sql)) %}
        {% elif column.kind == 'timestamp' and source.get('timezone') %}
            {% set sql = liftmart.utc_to_local(liftmart.local_to_utc(column.sql, source.timezone)) %}
        {% elif column.kind == 'number' %}
            {% set sql = 'case when not ' ~ liftmart.is_blank(column) ~ ' then ' ~ column.sql ~ ' end' %}
        {% elif kind == 'number' %}
            {% set sql = liftmart.text_to_number(source, text) %}
        {% elif kind == 'integer' %}
            {% set sql = liftmart.try_cast(liftmart.ungrouped(source, text), kind) %}
        {% elif kind == 'timestamp' %}
            {% set sql = liftmart.utc_to_local(liftmart.written_time(text, source.get('timezone'))) %}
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


{#
    The kinds of a text file's columns. Every value is looked at: a sample would round late decimals,
    and join 007 to 7. A column among `uniform` is refused if a few stray values keep it from its kind.
#}
{% macro inferred_kinds(source, columns) %}
    {% set uniform = source.get('uniform', []) | map('lower') | list %}
    {% set surveyed, kinds = [], {} %}
    {% for column in columns if source.all_text or column.kind == 'text' and column.name | lower in uniform %}
        {% do surveyed.append(column) %}
    {% endfor %}
    {% if not surveyed %}
        {{ return({}) }}
    {% endif %}
    {% set query %}
        select
        {% for column in surveyed %}
            ({{ liftmart.select_kind(source, column, column.name | lower in uniform) }}) as kind_{{ loop.index }}{{ ',' if not loop.last }}
        {% endfor %}
    {% endset %}
    {% for column, kind in zip(surveyed, run_query(query)[0]) %}
        {% if ' ' in kind %}
            {% do liftmart.refuse(kind) %}
        {% endif %}
        {% do kinds.update({column.name: kind}) %}
    {% endfor %}
    {{ return(kinds if source.all_text else {}) }}
{% endmacro %}


{# One cell: the column's kind, or a complaint about a stray value. #}
{% macro select_kind(source, column, is_uniform) -%}
    {%- set mark, times = liftmart.decimal_mark(source), liftmart.time_patterns() -%}
    {%- set patterns = {
        'integer': '[+-]?(0|[1-9][0-9]{0,17})',
        'number': '[+-]?((0|[1-9][0-9]{0,17})([' ~ mark ~ '][0-9]*)?|[' ~ mark ~ '][0-9]+)([eE][+-]?[0-9]+)?',
        'boolean': '[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]',
        'date': times.date,
        'timestamp': times.local ~ '|' ~ times.offset,
    } -%}
    {%- set marked = "[+-]?([0-9]{1,3}([ ,.'][0-9]{3})+([.,][0-9]+)?|[0-9]+[.,][0-9]+)" -%}
    select case
        when count(*) = 0 then 'text'
        {% for kind, pattern in patterns.items() %}
        when count(case when not {{ liftmart.matches('cell', pattern) }} then 1 end) = 0 then '{{ kind }}'
        {% endfor %}
        {% if is_uniform %}
        -- Digits with leading zeros are codes.
        when count(case when not {{ liftmart.matches('cell', '[0-9]+') }} then 1 end) = 0 then 'text'
        {% for kind, called in [('number', 'a number'), ('boolean', 'true or false'), ('timestamp', 'a time')] %}
        {% set usual = patterns[kind] ~ ('|' ~ marked if kind == 'number' else '') %}
        when 4 * sum(case when {{ liftmart.matches('cell', usual) }} then n_rows else 0 end) >= 3 * sum(n_rows)
            then min(case when not {{ liftmart.matches('cell', patterns[kind]) }} then
                place || {{ liftmart.literal(', column ' ~ column.name ~ ': "') }} || replace(left(cell, 60), chr(10), ' ')
            end) || {{ liftmart.literal(
                '" is not ' ~ called ~ ', as the rest are. Correct it, or leave it empty. '
                ~ (liftmart.advice_on_marks() ~ ' ' if kind == 'number' else '')
                ~ 'If the values are labels, list the column under categories, or compare it with quoted text.'
            ) }}
        {% endfor %}
        {% endif %}
        else 'text'
    end
    from (
        select {{ liftmart.ungrouped(source, 'written') }} as cell, count(*) as n_rows, min(place) as place
        from (
            select {{ liftmart.read_text(column) }} as written, {{ source.place if is_uniform else "''" }} as place
            from {{ source.relation }} as raw
        ) as given
        where written is not null
        group by written
    ) as cells
{%- endmacro %}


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
    {{ return(['experiment_id', 'profile_id', 'variant', 'assigned_at', 'triggered_at', 'first_exposed_at']) }}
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
