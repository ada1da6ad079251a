with sizes as (
    select
        experiment_id,
        variant,
        count(*) as n_profiles
    from {{ ref('experiment_profiles') }}
    group by experiment_id, variant
)

select coverage.*
from {{ ref('metric_coverage') }} as coverage
left join sizes on coverage.experiment_id = sizes.experiment_id and coverage.variant = sizes.variant
where
    coverage.n_assigned <> coalesce(sizes.n_profiles, 0)
    or coverage.n_assigned <> coverage.n_complete + coverage.n_immature + coverage.n_log_gap + coverage.n_missing
