{% set assignments = ref('int_liftmart__assignments') %}
{% set events = ref('int_liftmart__events') %}
{% set spans, to_build = liftmart.spans(), liftmart.experiments_to_build() %}

{{ liftmart.no_rows({'liftmart_row': 'integer', 'triggered_at': 'timestamp'}) }}

{% for trigger in liftmart.triggers() if trigger.experiment in to_build %}
    union all
    select
        assignments.liftmart_row,
        -- A date-only event on the day of assignment is stamped before it.
        min(greatest(events.occurred_at, assignments.assigned_at)) as triggered_at
    from {{ assignments }} as assignments
    inner join {{ events }} as events on assignments.profile_id = events.profile_id
    where
        assignments.experiment_id = {{ liftmart.literal(trigger.experiment) }}
        and events.{{ trigger.input }} is not null
        and events.occurred_at >= {{ liftmart.window_bound('assignments.assigned_at', 0, spans.get(trigger.log)) }}
        and events.occurred_at < {{ liftmart.trigger_deadline(trigger) }}
        and not {{ liftmart.is_masked(trigger.log, 'events.occurred_at') }}
    group by assignments.liftmart_row
{% endfor %}
