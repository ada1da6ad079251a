{{ config(liftmart.storage('table')) }}

{% set max_bad_rows = liftmart.share(liftmart.setting('ledger').get('max_bad_rows', 0.01)) %}

with ledger as (
    select
        ledger.*,
        experiments.control,
        {{ liftmart.is_in_enrolment('ledger.assigned_at') }} as is_entry,
        -- The first rule on its time that leaves a row out of int_liftmart__entries.
        case
            when ledger.liftmart_has_times and ledger.assigned_at is null then 'no_time'
            when ledger.liftmart_has_times and not coalesce(ledger.assigned_at between believed.usual_from and believed.usual_until, false)
                then 'stray_time'
            when ledger.assigned_at < experiments.starts_at then 'before_starts'
            when ledger.assigned_at >= experiments.stopped_at and coalesce(experiments.stopped_at < experiments.ends_at, true)
                then 'after_stopped'
            when ledger.assigned_at >= experiments.ends_at then 'after_ends'
            when coalesce(ledger.assigned_at, experiments.starts_at) > {{ liftmart.as_of() }} then 'after_as_of'
            else 'timely'
        end as time_rule
    from (
        select experiment_id, profile_id, variant, assigned_at, liftmart_has_times from {{ ref('stg_liftmart__ledger') }}
    ) as ledger
    left join {{ ref('cfg_liftmart__experiments') }} as experiments on ledger.experiment_id = experiments.experiment_id
    left join {{ ref('int_liftmart__ledger_strays') }} as believed on ledger.experiment_id = believed.experiment_id
),

variants as (
    select
        experiment_id,
        variant,
        min(control) as control,
        count(*) as n_rows,
        count(case when is_entry and variant is not null then 1 end) as n_entries,
        count(case when is_entry and profile_id is null then 1 end) as n_without_profile,
        count(case when time_rule = 'no_time' then 1 end) as n_without_time,
        count(case when time_rule = 'stray_time' then 1 end) as n_stray_time,
        count(case when time_rule = 'before_starts' then 1 end) as n_before_starts,
        count(case when time_rule = 'after_ends' then 1 end) as n_after_ends,
        count(case when time_rule = 'after_stopped' then 1 end) as n_after_stopped,
        count(case when time_rule = 'after_as_of' then 1 end) as n_after_as_of,
        count(case when time_rule = 'timely' then 1 end) as n_timely,
        count(case when time_rule = 'timely' and profile_id is null then 1 end) as n_timely_without_profile,
        max(case when {{ liftmart.is_plausible('assigned_at') }} then assigned_at end) as last_assigned_at
    from ledger
    group by experiment_id, variant
),

allocated as (
    select distinct experiment_id, entry as variant
    from {{ ref('cfg_liftmart__experiment_entries') }}
    where list_name = 'allocation'
),

stated as (
    select distinct experiment_id from allocated
),

sized as (
    select
        *,
        sum(n_entries) over (partition by experiment_id) as n_in_all,
        max(n_entries) over (partition by experiment_id) as n_in_largest,
        max(case when variant <> control then n_entries end) over (partition by experiment_id) as n_in_largest_treatment
    from variants
)

select
    sized.experiment_id,
    sized.variant,
    sized.n_rows,
    sized.n_entries,
    sized.n_without_profile,
    sized.n_without_time,
    sized.n_stray_time,
    sized.n_before_starts,
    sized.n_after_ends,
    sized.n_after_stopped,
    sized.n_after_as_of,
    sized.n_timely,
    sized.n_timely_without_profile,
    sized.last_assigned_at,
    case
        when sized.variant is null or sized.control is null then false
        when stated.experiment_id is not null then allocated.variant is null
        -- With no allocation to go by, a stray is one that almost nobody has. The control and one other always stand.
        else
            sized.variant <> sized.control
            and sized.n_entries < sized.n_in_largest_treatment
            and sized.n_entries < 0.1 * sized.n_in_largest
            and sized.n_entries <= greatest({{ max_bad_rows }}, 0.01) * sized.n_in_all
    end as is_stray
from sized
left join stated on sized.experiment_id = stated.experiment_id
left join allocated on sized.experiment_id = allocated.experiment_id and sized.variant = allocated.variant
