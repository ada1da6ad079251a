{{ config(enabled=not liftmart.is_idle()) }}

with sizes as (
    select experiment_id, variant, count(*) as n_profiles
    from {{ ref('experiment_profiles') }}
    group by experiment_id, variant
),

metrics as (
    select distinct experiment_id, metric from {{ ref('int_liftmart__experiment_columns') }}
),

-- Each arm owes a row for each metric, so a row that is missing leaves a balance too.
sides as (
    select experiment_id, variant, metric, n_profiles as assigned_balance, n_profiles as status_balance
    from sizes
    inner join metrics using (experiment_id)

    union all

    select experiment_id, variant, metric, -n_assigned, -(n_complete + n_immature + n_log_gap + n_missing)
    from {{ ref('metric_coverage') }}
)

select experiment_id, variant, metric
from sides
group by experiment_id, variant, metric
having sum(assigned_balance) <> 0 or sum(status_balance) <> 0
