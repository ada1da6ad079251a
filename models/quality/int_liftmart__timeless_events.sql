{{ config(liftmart.storage('view')) }}

with arms as (
    select experiment_id, profile_id, min(variant) as variant
    from {{ ref('int_liftmart__entries') }} as entries
    group by experiment_id, profile_id
    having min(entries.variant) = max(entries.variant)
),

timeless as (
    select log_name, timeless_id as profile_id, sum(n_rows) as n_rows
    from {{ ref('int_liftmart__log_counts') }}
    where timeless_id is not null
    group by log_name, timeless_id
),

events as (
    select log_name, profile_id, n_rows, n_rows as n_without_time from timeless
    union all
    select log_name, profile_id, n_rows, 0 from {{ ref('int_liftmart__log_ids') }}
    where log_name in (select timeless.log_name from timeless)
)

-- One broken device may send hundreds, so the squares tell how many profiles they are spread over.
select
    arms.experiment_id,
    arms.variant,
    events.log_name,
    cast(sum(events.n_rows) as bigint) as n_rows,
    cast(sum(events.n_without_time) as bigint) as n_without_time,
    cast(sum(events.n_without_time * events.n_without_time) as bigint) as sum_of_squares
from events
inner join {{ liftmart.by_logged_id('arms') }} as arms on events.profile_id = arms.logged_id
group by arms.experiment_id, arms.variant, events.log_name
