{{ config(enabled=not liftmart.is_idle()) }}

with sides as (
    select experiment_id, metric, variant, n_profiles as balance
    from {{ ref('experiment_moments') }}
    where record = 'outcome'

    union all

    select experiment_id, metric, variant, -n_complete
    from {{ ref('metric_coverage') }}
    inner join (
        select distinct experiment_id, metric from {{ ref('int_liftmart__experiment_columns') }}
        where role is not null and quantile_over is null
    ) as listed using (experiment_id, metric)
)

select experiment_id, metric, variant
from sides
group by experiment_id, metric, variant
having sum(balance) <> 0
