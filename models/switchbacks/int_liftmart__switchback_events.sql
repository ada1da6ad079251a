{{ config(liftmart.switchback_storage('view')) }}

-- Times are in microseconds here.
with periods as (
    select
        profile_id,
        log_number,
        period_place as place,
        min({{ liftmart.origin_of('outcome_anchor') }} + first_opens * 1000000) as read_from,
        max({{ liftmart.origin_of('outcome_anchor') }} + last_closes * 1000000) as read_until
    from {{ ref('int_liftmart__anchors') }}
    where period_place is not null
    group by profile_id, log_number, period_place
),

-- Time is cut into slots as long as a period, so that an event is compared with two periods and not with all its place's.
slot_lengths as (
    select log_number, max(read_until - read_from) as slot_length
    from periods
    group by log_number
),

slots as (
    {% for bound in ['read_from', 'read_until'] %}
        select profile_id, log_number, place, read_from, read_until, {{ liftmart.quotient(bound, 'slot_length') }} as slot
        from periods
        inner join slot_lengths using (log_number)
        {{ 'union distinct' if loop.first }}
    {% endfor %}
),

events as (
    select *, {{ liftmart.to_epoch('occurred_at') }} as microsecond
    from {{ ref('int_liftmart__events_in_reach') }}
    inner join slot_lengths using (log_number)
)

-- A place's events, under the id of the period that they fell in.
select
    events.log_number,
    slots.profile_id,
    events.occurred_at,
    {% for column in liftmart.input_columns() %}
        events.{{ column }},
    {% endfor %}
    {{ liftmart.bucket_of('slots.profile_id') }} as liftmart_bucket
from events
inner join slots
    on
        events.profile_id = slots.place
        and events.log_number = slots.log_number
        and {{ liftmart.quotient('events.microsecond', 'events.slot_length') }} = slots.slot
        and events.microsecond >= slots.read_from
        and events.microsecond < slots.read_until
