with moments as (
    select
        experiment_id,
        metric,
        variant,
        sum(n_profiles) as n_profiles
    from {{ ref('experiment_moments') }}
    where record = 'outcome'
    group by experiment_id, metric, variant
)

select moments.*
from moments
inner join {{ ref('metric_coverage') }} as coverage
    on
        moments.experiment_id = coverage.experiment_id
        and moments.metric = coverage.metric
        and moments.variant = coverage.variant
where moments.n_profiles <> coverage.n_complete
