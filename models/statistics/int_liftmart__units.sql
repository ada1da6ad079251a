{{ config(liftmart.storage('view')) }}

with outcomes as (
    select
        experiment_id, metric, variant, stratum, phase, cluster_id, sums_clusters,
        outcome,
        coalesce(denominator, 1) as denominator
    from {{ ref('int_liftmart__observations') }}
    inner join {{ ref('cfg_liftmart__experiments') }} using (experiment_id)
    where is_known
)

select experiment_id, metric, variant, stratum, phase, outcome, denominator
from outcomes
where cluster_id is null

union all

select
    experiment_id, metric, variant, stratum, phase,
    case when sums_clusters then sum(outcome) else avg(outcome) end,
    case when sums_clusters then sum(denominator) else avg(denominator) end
from outcomes
where cluster_id is not null
group by experiment_id, metric, variant, stratum, phase, cluster_id, sums_clusters
