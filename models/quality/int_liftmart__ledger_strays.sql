{{ config(liftmart.storage('table')) }}

with ledger_days as (
    select
        experiment_id,
        min(assigned_at) as first_at,
        max(assigned_at) as last_at,
        count(*) as n_rows
    from {{ ref('stg_liftmart__ledger') }}
    where assigned_at is not null and experiment_id is not null
    group by experiment_id, {{ liftmart.cast('assigned_at', 'date') }}
)

{{ liftmart.select_strays('ledger_days', 'experiment_id') }}
