{{ config(liftmart.storage('table')) }}

select
    experiment_id,
    variant,
    count(*) as n_rows,
    count(*) - count(profile_id) as n_without_profile,
    count(case when liftmart_has_times and assigned_at is null then 1 end) as n_without_time,
    max(case when {{ liftmart.is_plausible('assigned_at') }} then assigned_at end) as last_assigned_at
from {{ ref('stg_liftmart__ledger') }}
group by experiment_id, variant
