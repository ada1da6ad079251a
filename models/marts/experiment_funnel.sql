{{ config(liftmart.storage('mart')) }}
{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}

with groups_of_profiles as (
    select
        experiment_id,
        metric,
        variant,
        n,
        n - n_zero as n_with_outcome,
        total,
        case
            when exposure not in (0, 1) then {{ liftmart.stop_experiment(
                'experiment_id', "'the exposure, ' || exposure_name || ', has values other than 0 and 1. Give that metric an at_least.'", 'number'
            ) }}
            when is_known then exposure
        end as exposure
    from {{ ref('int_liftmart__profile_groups') }}
    inner join {{ ref('int_liftmart__analyses') }} using (analysis_id)
    where exposure_name is not null and not is_ratio and coalesce(quantile_over, '') <> 'events' and other_experiment is null
)

select
    experiment_id,
    metric,
    variant,
    cast(sum(n) as bigint) as n_assigned,
    cast(sum(case when exposure is not null then n else 0 end) as bigint) as n_known,
    cast(sum(case when exposure = 1 then n else 0 end) as bigint) as n_exposed,
    cast(sum(case when exposure = 1 then n_with_outcome else 0 end) as bigint) as n_exposed_with_outcome,
    cast(sum(case when exposure = 0 then n_with_outcome else 0 end) as bigint) as n_unexposed_with_outcome,
    sum(case when exposure = 1 then total end) / sum(case when exposure = 1 then n end) as exposed_mean,
    sum(case when exposure = 0 then total end) / sum(case when exposure = 0 then n end) as unexposed_mean
from groups_of_profiles
group by experiment_id, metric, variant
{% endif %}
