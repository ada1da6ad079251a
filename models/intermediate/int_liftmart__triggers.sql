{% set assignments = ref('int_liftmart__assignments') %}
{% set events = ref('int_liftmart__events') %}
{% set spans = ref('int_liftmart__log_spans') %}
{% set is_masked = liftmart.is_masked('events.log_name', 'events.occurred_at') %}

select
    experiment_id,
    profile_id,
    assigned_at as triggered_at
from {{ assignments }}
where false

{% for trigger in liftmart.triggers() %}
    union all
    select
        assignments.experiment_id,
        assignments.profile_id,
        -- A date-only event on the day of assignment is stamped before it.
        min(greatest(events.occurred_at, assignments.assigned_at)) as triggered_at
    from {{ assignments }} as assignments
    inner join {{ events }} as events on assignments.profile_id = events.profile_id
    inner join {{ spans }} as spans on events.log_name = spans.log_name
    where
        assignments.experiment_id = {{ liftmart.literal(trigger.experiment) }}
        and events.{{ trigger.input }} is not null
        and events.occurred_at >= {{ liftmart.window_bound('assignments.assigned_at', 0, 'spans') }}
        and events.occurred_at < {{ liftmart.trigger_deadline(trigger) }}
        and not {{ is_masked }}
    group by assignments.experiment_id, assignments.profile_id
{% endfor %}
