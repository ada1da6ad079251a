{% set assignments = ref('int_liftmart__assignments') %}
{% set events = ref('int_liftmart__events') %}
{% set spans, to_build = liftmart.spans(), liftmart.experiments_to_build() %}

with reached as (
    {{ liftmart.no_rows({'liftmart_row': 'integer', 'triggered_at': 'timestamp'}) }}

    {% for trigger in liftmart.triggers() if trigger.experiment in to_build %}
        {% set span = spans.get(trigger.log, {}) %}
        union all
        select
            assignments.liftmart_row,
            -- A date-only event on the day of assignment is stamped before it.
            greatest(events.occurred_at, assignments.assigned_at) as triggered_at
        from {{ assignments }} as assignments
        inner join {{ events }} as events on assignments.profile_id = events.profile_id
        where
            assignments.experiment_id = {{ liftmart.literal(trigger.experiment) }}
            and events.{{ trigger.input }} is not null
            and events.occurred_at >= {{ liftmart.window_bound('assignments.assigned_at', 0, span) }}
            and events.occurred_at < {{ liftmart.trigger_deadline(trigger) }}
            and not {{ liftmart.is_masked(trigger.log, 'events.occurred_at') }}

        {% if span.get('has_expired') and trigger.experiment in liftmart.experiments_keeping('trigger') %}
            union all
            select
                assignments.liftmart_row,
                published.triggered_at
            from {{ assignments }} as assignments
            inner join {{ liftmart.published('experiment_profiles') }} as published
                on {{ liftmart.is_published_as('assignments', 'published') }}
            where
                assignments.experiment_id = {{ liftmart.literal(trigger.experiment) }}
                and published.triggered_at < {{ span.complete_from }}
        {% endif %}
    {% endfor %}
)

select
    liftmart_row,
    min(triggered_at) as triggered_at
from reached
group by liftmart_row
