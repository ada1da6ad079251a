{{ config(liftmart.storage('view')) }}

{% set columns = liftmart.metric_columns() | selectattr('is_measured') | list %}
{% set funnels, aggregates, filled = columns | selectattr('is_funnel') | list, {}, [] %}
{% set blocks = liftmart.blocks_of(columns | selectattr('aggregate') | list) %}
{% for column in columns if column.aggregate %}
    {% do aggregates.update({column.name: liftmart.aggregate_of(column)}) %}
    {% do filled.append(column) if aggregates[column.name].if_empty != 0 %}
{% endfor %}

with events as (
    select * from {{ ref('int_liftmart__window_events') }}
),

-- A window that is still open, or was cut short, is as long as the part of it that has been seen.
profiles as (  -- noqa: ST03
    select
        {% for window in liftmart.windows_of(filled) %}
            {% set days = '(' ~ liftmart.seconds_between('outcome_anchor', 'seen_to') ~ ' - ' ~ window.opens ~ ') / 86400' %}
            {% set length = liftmart.number(1e9 if window.closes is none else (window.closes - window.opens) / 86400) %}
            max(case when log_name = {{ liftmart.literal(window.log) }} then
                {% if window.opens < 0 %}
                    {{ length }}
                {% else %}
                    {% set days = days | replace('seen_to', liftmart.earlier('seen_to', 'finishes_at')) if window.closes is none else days %}
                    greatest(least(case when is_date_only then floor({{ days }} + 0.5) else {{ days }} end, {{ length }}), 0)
                {% endif %}
            end) as days_{{ window.name }},
        {% endfor %}
        liftmart_row,
        may_be_open
    from (
        select *, {{ liftmart.earlier('seen_until', 'stops_at') }} as seen_to
        from {{ ref('int_liftmart__anchors') }}
        inner join (select log_name, seen_until from {{ ref('int_liftmart__log_spans') }}) as spans using (log_name)
    ) as anchors
    where {{ liftmart.is_in_batch('liftmart_bucket') }}
    group by liftmart_row, may_be_open
)

{% for block in blocks %}
    , block_{{ loop.index }} as (
        select
            {% for column in block %}
                {{ aggregates[column.name].sql }} as {{ column.sql }},
            {% endfor %}
            liftmart_row,
            may_be_open
        from events
        where {{ block | map(attribute='readings.0.input.filter') | unique | join(' or ') or 'false' }}
        group by liftmart_row, may_be_open
    )
{% endfor %}

-- depends_on: {{ ref('int_liftmart__funnels') }}
{% if blocks[1:] or funnels or filled %}
    select
        {% for block in blocks %}
            {% set source = 'block_' ~ loop.index %}
            {% for column in block %}
                coalesce({{ source }}.{{ column.sql }}, {{ aggregates[column.name].if_empty }}) as {{ column.sql }},
            {% endfor %}
        {% endfor %}
        {% for column in funnels %}
            funnels.{{ column.sql }},
        {% endfor %}
        profiles.liftmart_row,
        profiles.may_be_open
    from profiles
    {% for block in blocks %}
        left join block_{{ loop.index }} using (liftmart_row, may_be_open)
    {% endfor %}
    {% if funnels %}
        left join {{ ref('int_liftmart__funnels') }} as funnels using (liftmart_row)
    {% endif %}
{% else %}
    select * from block_1
{% endif %}
