with sizes as (
    select
        experiment_id,
        variant,
        count(*) as n_profiles
    from {{ ref('experiment_profiles') }}
    group by experiment_id, variant
),

metrics as (
    {% for metric in liftmart.setting('metrics', {}) %}
        {{ 'union all' if not loop.first }}
        select {{ liftmart.literal(metric) }} as metric
    {% endfor %}
),

-- Each arm owes a row for each metric, so a row that is missing leaves a balance too.
sides as (
    select
        sizes.experiment_id,
        sizes.variant,
        metrics.metric,
        sizes.n_profiles as assigned_balance,
        sizes.n_profiles as status_balance
    from sizes
    cross join metrics

    union all

    select
        experiment_id,
        variant,
        metric,
        -n_assigned as assigned_balance,
        -(n_complete + n_immature + n_log_gap + n_missing) as status_balance
    from {{ ref('metric_coverage') }}
)

select
    experiment_id,
    variant,
    metric
from sides
group by experiment_id, variant, metric
having sum(assigned_balance) <> 0 or sum(status_balance) <> 0
