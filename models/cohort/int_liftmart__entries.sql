{{ config(liftmart.storage('view')) }}

select
    ledger.experiment_id,
    ledger.profile_id,
    ledger.variant,
    -- A ledger with no times assigned everyone at the start.
    coalesce(ledger.assigned_at, experiments.starts_at) as assigned_at,
    {% for attribute in liftmart.attributes_of(ref('stg_liftmart__ledger')) %}
        ledger.{{ attribute.sql }},
    {% endfor %}
    ledger.liftmart_row
from {{ ref('stg_liftmart__ledger') }} as ledger
inner join {{ ref('cfg_liftmart__experiments') }} as experiments on ledger.experiment_id = experiments.experiment_id
left join {{ ref('int_liftmart__ledger_strays') }} as believed on ledger.experiment_id = believed.experiment_id
where
    (ledger.assigned_at is null or ledger.assigned_at between believed.usual_from and believed.usual_until)
    and coalesce(ledger.assigned_at >= experiments.starts_at, true)
    and coalesce(ledger.assigned_at < experiments.ends_at, true)
    -- Later rows come from the rollout, which is no part of the experiment.
    and coalesce(ledger.assigned_at < experiments.stopped_at, true)
    and coalesce(coalesce(ledger.assigned_at, experiments.starts_at) <= {{ liftmart.as_of() }}, true)
