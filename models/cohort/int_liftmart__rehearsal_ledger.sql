{{ config(liftmart.storage('table', enabled='longest_seconds' in liftmart.setting('rehearsal', {}))) }}

{% set rehearsal = liftmart.setting('rehearsal', {}) %}
{% set longest = rehearsal.get('longest_seconds', 0) %}

with spans as (
    select * from {{ ref('int_liftmart__log_spans') }}
),

-- The latest whole days from which the awaited windows have had time to mature.
enrolment as (
    select {{ liftmart.local_midnight(liftmart.add_seconds('min(complete_until)', -longest)) }} as ends_at
    from spans
),

events as (
    {% if liftmart.has_links() %}
        select own.log_name, own.occurred_at, coalesce(people.person_id, own.profile_id) as profile_id
        from ({{ liftmart.select_distinct_events() }}) as own
        left join {{ ref('int_liftmart__rehearsal_people') }} as people on own.profile_id = people.device_id
    {% else %}
        {{ liftmart.select_distinct_events() }}
    {% endif %}
)

-- Each profile enrols just after its first event, so that the event is no part of its outcome.
select
    events.profile_id,
    {{ liftmart.literal(rehearsal.get('variant')) }} as variant,
    {{ liftmart.add_seconds(
        'min(events.occurred_at)', 'case when spans.is_date_only then 86400 else greatest(spans.resolution_seconds, 1) end'
    ) }} as assigned_at
from events
inner join spans on events.log_name = spans.log_name
cross join enrolment
where
    events.log_name = {{ liftmart.literal(rehearsal.get('log')) }}
    and events.profile_id is not null
    and events.occurred_at >= {{ liftmart.add_seconds('enrolment.ends_at', -86400 * rehearsal.get('days', 0)) }}
    and events.occurred_at < enrolment.ends_at
group by events.profile_id, spans.is_date_only, spans.resolution_seconds
