{{ config(liftmart.storage('step')) }}

select *
from (
    select
        ledger.*,
        row_number() over (
            partition by ledger.experiment_id, ledger.profile_id order by ledger.assigned_at, ledger.liftmart_row
        ) as liftmart_rank
    from {{ ref('stg_liftmart__ledger') }} as ledger
    inner join {{ ref('cfg_liftmart__experiments') }} as experiments on ledger.experiment_id = experiments.experiment_id
    inner join {{ ref('int_liftmart__ledger_strays') }} as believed on ledger.experiment_id = believed.experiment_id
    where
        ledger.variant is not null
        and ledger.assigned_at >= believed.usual_from
        and ledger.assigned_at < experiments.starts_at
) as ranked
where liftmart_rank = 1
