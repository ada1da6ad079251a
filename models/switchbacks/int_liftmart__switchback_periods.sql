{{ config(liftmart.switchback_storage('table')) }}

{% set in_order = 'partition by experiment_id, place order by microsecond, liftmart_row' %}

-- Times are in microseconds here. A switch may be logged up to a twentieth of a period early or late.
with schedule as (
    select
        experiment_id,
        ledger.profile_id as place,
        ledger.variant,
        ledger.liftmart_row,
        {{ liftmart.to_epoch('ledger.assigned_at') }} as microsecond,
        experiments.period_seconds * 1000000 as duration,
        experiments.period_seconds * 50000 as slack
    from {{ ref('stg_liftmart__ledger') }} as ledger
    inner join {{ ref('cfg_liftmart__experiments') }} as experiments using (experiment_id)
    where
        experiments.period_seconds is not null and ledger.variant is not null
        and ledger.assigned_at <= {{ liftmart.as_of() }} and coalesce(ledger.assigned_at < experiments.stopped_at, true)
),

neighbours as (
    select
        *,
        lag(variant) over ({{ in_order }}) as variant_before,
        lag(microsecond) over ({{ in_order }}) as microsecond_before,
        lead(variant) over ({{ in_order }}) as variant_after,
        lead(microsecond) over ({{ in_order }}) as microsecond_after
    from schedule
),

-- A row that soon repeats the one before, as a retry does, opens no period of its own.
counted_from as (
    select
        *,
        max(case
            when coalesce(variant <> variant_before or microsecond - microsecond_before >= duration - slack, true) then microsecond
        end) over ({{ in_order }} rows between unbounded preceding and current row) as origin
    from neighbours
),

started as (
    select *, origin + duration * {{ liftmart.cast(liftmart.quotient('(microsecond - origin + slack)', 'duration'), 'integer') }} as opening
    from counted_from
)

select
    liftmart_row,
    {{ liftmart.from_epoch('opening') }} as starts_at,
    coalesce(variant_after <> variant and microsecond_after < opening + duration - slack, false) as is_interrupted
from started
