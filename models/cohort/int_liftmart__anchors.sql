{{ config(liftmart.storage('view')) }}

with logs_read as (
    select experiment_id, log_name, min(opens) as first_opens, max(closes) as last_closes
    from {{ ref('int_liftmart__experiment_windows') }}
    group by experiment_id, log_name
),

cohort as (
    select
        experiment_id,
        profile_id,
        variant,
        liftmart_row,
        liftmart_bucket,
        first_exposed_at,
        coalesce(triggered_at, assigned_at) as measured_from
    from {{ ref('int_liftmart__cohort') }}
)

-- Outcomes are measured from the trigger, if there is one, and pasts end at the first exposure.
-- Both are rounded down as the log would have written them, so an event just after is never in the past.
select
    experiment_id,
    profile_id,
    variant,
    liftmart_row,
    liftmart_bucket,
    log_name,
    log_number,
    is_date_only,
    first_opens,
    last_closes,
    {{ liftmart.on_log_clock('measured_from') }} as outcome_anchor,
    {{ liftmart.on_log_clock('first_exposed_at') }} as past_anchor
from cohort
inner join logs_read using (experiment_id)
inner join {{ ref('int_liftmart__log_spans') }} using (log_name)
