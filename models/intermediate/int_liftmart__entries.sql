{{ config(materialized='view') }}

select
    ledger.experiment_id,
    ledger.profile_id,
    ledger.variant,
    -- A ledger with no times assigned everyone at the start.
    coalesce(ledger.assigned_at, experiments.starts_at) as assigned_at,
    {% for attribute in liftmart.attributes_of(ref('stg_liftmart__ledger')) %}
        ledger.{{ attribute.sql }},
    {% endfor %}
    ledger.liftmart_row,
    experiments.stopped_at as liftmart_stopped_at
from {{ ref('stg_liftmart__ledger') }} as ledger
inner join {{ ref('stg_liftmart__experiments') }} as experiments on ledger.experiment_id = experiments.experiment_id
where
    coalesce(ledger.assigned_at >= experiments.starts_at, true)
    and coalesce(ledger.assigned_at < experiments.ends_at, true)
    and coalesce(coalesce(ledger.assigned_at, experiments.starts_at) <= experiments.as_of, true)
