{{ config(liftmart.storage('table', batched_by='profile', tags='liftmart_funnels')) }}

{% set columns = liftmart.metric_columns() | selectattr('is_measured') | selectattr('is_funnel') | list %}
{% set funnels = columns | selectattr('term', 'eq', 'outcome') | list %}
{% set n_steps = ([[none]] + funnels | map(attribute='readings') | list) | map('length') | max %}

-- An event is stamped with the start of its log's tick, so against another log it may have come as late as the end of it.
with events as (
    select
        {% for funnel in funnels %}
            {% set number = loop.index %}
            {% for step in funnel.readings %}
                {{ step.input.filter }} and {{ step.window.name }} as takes_{{ number }}_{{ loop.index }},
            {% endfor %}
        {% endfor %}
        liftmart_row,
        microsecond,
        microsecond + tick - 1 as latest
    from {{ ref('int_liftmart__window_events') }}
    inner join (
        select log_number, case when is_date_only then 86400000000 else greatest(resolution_seconds * 1000000, 1) end as tick
        from {{ ref('int_liftmart__log_spans') }}
    ) as ticks using (log_number)
    where {{ funnels | sum('readings', []) | map(attribute='input.filter') | unique | join(' or ') or 'false' }}
)

-- Taking each step as early as it can be leaves the most room for the next.
{% for step in range(1, n_steps + 1) %}
    , step_{{ step }} as (
        select
            {% for funnel in funnels %}
                {% set before, steps = 'earlier.taken_' ~ loop.index, funnel.readings %}
                {% if step == 1 %}
                    min(case when takes_{{ loop.index }}_1 then microsecond end) as taken_{{ loop.index }},
                {% elif steps[step - 1] %}
                    {% set time = 'microsecond' if steps[step - 1].input.log == steps[step - 2].input.log else 'latest' %}
                    min(case when takes_{{ loop.index }}_{{ step }} and {{ time }} >= {{ before }} then greatest(microsecond, {{ before }}) end)
                        as taken_{{ loop.index }},
                {% endif %}
            {% endfor %}
            liftmart_row
        from events
        {% if step > 1 %}
            inner join step_{{ step - 1 }} as earlier using (liftmart_row)
        {% endif %}
        where false {% for funnel in funnels %}{{ ' or takes_' ~ loop.index ~ '_' ~ step if funnel.readings[step - 1] }}{% endfor %}
        group by liftmart_row
    )
{% endfor %}

select
    {% for column in columns %}
        {% set taken = '.taken_' ~ ((funnels | map(attribute='name') | list).index(column.metric if column.term == 'steps' else column.name) + 1) %}
        case
            {% for step in range(column.readings | length, 0, -1) if column.term == 'steps' or step == column.readings | length %}
                when step_{{ step }}{{ taken }} is not null then {{ step if column.term == 'steps' else 1 }}
            {% endfor %}
            else 0
        end as {{ column.sql }},
    {% endfor %}
    liftmart_row
from step_1
{% for step in range(2, n_steps + 1) %}
    left join step_{{ step }} using (liftmart_row)
{% endfor %}
