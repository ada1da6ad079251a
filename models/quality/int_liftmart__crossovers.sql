{{ config(liftmart.storage('step')) }}

-- Rows after `ends` enrol nobody, but they show a rollout that reached profiles still being measured.
with reassigned as (
    select
        experiment_id,
        profile_id,
        variant as later_variant,
        assigned_at as reassigned_at,
        stopped_at
    from {{ ref('stg_liftmart__ledger') }} as ledger
    inner join {{ ref('cfg_liftmart__experiments') }} as experiments using (experiment_id)
    where
        ledger.assigned_at between experiments.ends_at and {{ liftmart.as_of() }}
        and coalesce(ledger.assigned_at < experiments.stopped_at, true)
),

lengths as (
    select
        experiment_id,
        max(closes) as measured_seconds,
        count(window_name) > count(closes) as lasts_to_the_end
    from {{ ref('int_liftmart__experiment_columns') }}
    where role in ('primary', 'guardrails') and not is_past
    group by experiment_id
)

select
    experiment_id,
    count(distinct profile_id) as n_crossed,
    min(variant || ' to ' || later_variant) as example,
    min(reassigned_at) as first_crossed_at
from reassigned
inner join lengths using (experiment_id)
inner join (select experiment_id, profile_id, variant, assigned_at from {{ ref('int_liftmart__repeated_entries') }}) as entries
    using (experiment_id, profile_id)
where
    later_variant <> variant
    and (reassigned_at < {{ liftmart.add_seconds('assigned_at', 'measured_seconds') }} or (lasts_to_the_end and reassigned_at < stopped_at))
group by experiment_id
