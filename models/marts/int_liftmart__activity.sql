{{ config(liftmart.storage('view')) }}

{% set columns = liftmart.metric_columns() | selectattr('is_measured') | selectattr('input') | list %}
{% set blocks = liftmart.blocks_of(columns) %}

with events as (
    select * from {{ ref('int_liftmart__window_events') }}
)

{% for block in blocks %}
    , block_{{ loop.index }} as (
        select
            {% for column in block %}
                {% set value -%}
                    case when events.{{ column.input.filter }} and events.{{ column.window.name }}
                        then {{ 'events.' ~ column.input.column if column.input.column else 1 }} end
                {%- endset %}
                {{ liftmart.aggregate(column.aggregate, value, liftmart.event_in(column.window)) }} as {{ column.sql }},
            {% endfor %}
            liftmart_row,
            may_be_open
        from events
        where {{ block | map(attribute='input.filter') | unique | join(' or ') or 'false' }}
        group by liftmart_row, may_be_open
    )
{% endfor %}

-- depends_on: {{ ref('int_liftmart__anchors') }}
select *
{% if blocks[1:] %}
    from (
        select distinct liftmart_row, may_be_open from {{ ref('int_liftmart__anchors') }}
        where {{ liftmart.is_in_batch('liftmart_bucket') }}
    ) as profiles
    {% for block in blocks %}
        left join block_{{ loop.index }} using (liftmart_row, may_be_open)
    {% endfor %}
{% else %}
    from block_1
{% endif %}
