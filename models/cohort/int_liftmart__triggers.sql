{{ config(liftmart.storage('table')) }}

with assignments as (
    select
        liftmart_row,
        experiment_id,
        profile_id,
        assigned_at,
        log_name,
        trigger_input,
        triggers_until,
        complete_from,
        keeps_triggers and expired_from is not null as keeps_triggers,
        {{ liftmart.on_log_clock('assigned_at') }} as triggers_from
    from (select liftmart_row, experiment_id, profile_id, assigned_at from {{ ref('int_liftmart__assignments') }}) as own
    inner join {{ ref('int_liftmart__experiments_to_build') }} using (experiment_id)
    inner join {{ ref('int_liftmart__log_spans') }} on trigger_log = log_name
),

reached as (
    select
        assignments.liftmart_row,
        -- A date-only event on the day of assignment is stamped before it.
        greatest(events.occurred_at, assignments.assigned_at) as triggered_at
    from {{ liftmart.by_logged_id('assignments') }} as assignments
    inner join {{ ref('int_liftmart__events_in_reach') }} as events on assignments.logged_id = events.profile_id
    left join {{ ref('cfg_liftmart__outages') }} as masks
        on
            masks.is_masked and events.log_number = masks.log_number
            and events.occurred_at >= masks.outage_from and events.occurred_at < masks.outage_until
    where
        masks.log_number is null
        and events.occurred_at >= assignments.triggers_from
        and events.occurred_at < assignments.triggers_until
        and (
            false
            {% for input in liftmart.readers() | selectattr('is_trigger') | unique(attribute='name') %}
                or (assignments.trigger_input = '{{ input.name }}' and events.{{ input.filter }})
            {% endfor %}
        )

    {% if liftmart.setting('has_published_triggers') %}
        union all

        -- A trigger that has expired from its log stands as it was published.
        select assignments.liftmart_row, published.triggered_at
        from assignments
        inner join {{ liftmart.published('experiment_profiles') }} as published using (experiment_id, profile_id, assigned_at)
        where assignments.keeps_triggers and published.triggered_at < assignments.complete_from
    {% endif %}
)

select liftmart_row, min(triggered_at) as triggered_at
from reached
group by liftmart_row
