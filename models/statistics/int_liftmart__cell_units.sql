{{ config(liftmart.storage('table')) }}

{% set slots = liftmart.slots() %}
{% set covariates = slots.numbers[2:] %}

-- The record of everyone asks whether outcomes are unknown, so that flag stands in for the outcome.
with slices as (
    select
        cell_id, unit_key, unit_cluster, analysis_id, record, variant, stratum, phase, slice_by, slice,
        n, n_zero, n_one, n_at_floor, n_at_ceiling, total, lowest, highest, mean_cube, covariances, sums_clusters,
        {{ covariates | join(', ') }},
        case when record <> 'everyone' then outcome when is_known then -unknown_share else 1 - unknown_share end as outcome,
        coalesce(
            case when record <> 'everyone' then denominator end,
            case when sums_clusters and unit_cluster is not null then 1 end
        ) as denominator,
        case when record = 'complier' then exposure end as exposure
    from {{ ref('int_liftmart__slices') }}
    inner join {{ ref('int_liftmart__analyses') }} using (analysis_id)
    where record = 'everyone' or not is_quantile
),

-- A cluster is one unit, with the sums or the means of its profiles.
clusters as (
    select
        cell_id, unit_key, analysis_id, record, variant, stratum, phase, slice_by, slice, sums_clusters,
        {% for term in slots.terms %}
            sum(n * {{ term }}) / case when sums_clusters then 1 else sum(n) end as {{ term }},
        {% endfor %}
        sum(n) as n_profiles,
        case when sum(total) = 0 then 1 else 0 end as n_zero,
        case when sum(n_at_floor) = sum(n) then 1 else 0 end as n_at_floor,
        case when sum(n_at_ceiling) = sum(n) then 1 else 0 end as n_at_ceiling,
        sum(n - n_zero - n_one) as n_not_binary
    from slices
    where unit_cluster is not null
    group by cell_id, unit_key, analysis_id, record, variant, stratum, phase, slice_by, slice, sums_clusters
),

units as (
    select
        cell_id, unit_key, analysis_id, record, variant, stratum, phase, slice_by, slice,
        {{ slots.terms | join(', ') }},
        n as n_units, n as n_profiles, false as is_sum, covariances,
        case when record = 'everyone' then outcome else lowest end as lowest,
        case when record = 'everyone' then outcome else highest end as highest,
        case when record = 'everyone' then outcome * outcome * outcome else mean_cube end as mean_cube,
        n_zero, n_at_floor, n_at_ceiling, n - n_zero - n_one as n_not_binary
    from slices
    where unit_cluster is null

    union all

    select
        cell_id, unit_key, analysis_id, record, variant, stratum, phase, slice_by, slice,
        {{ slots.terms | join(', ') }},
        1, n_profiles, sums_clusters, null,
        outcome, outcome, outcome * outcome * outcome,
        n_zero, n_at_floor, n_at_ceiling, n_not_binary
    from clusters
),

cells as (
    select
        cell_id,
        {% for term in slots.terms %}
            sum(n_units * {{ term }}) / sum(n_units) as mean_{{ term }},
        {% endfor %}
        {{ liftmart.cast('sum(n_units)', 'number') }} as cell_units,
        {{ liftmart.cast('sum(n_profiles)', 'number') }} as cell_profiles
    from units
    group by cell_id
)

-- A cluster that holds the share h of its cell's profiles pulls the mean towards itself, so its residual
-- is weighted by 1 / (1 - h). That is the CR2 correction of Bell and McCaffrey (2002).
select
    *,
    n_profiles / cell_profiles as h,
    coalesce(case
        when is_sum then 1 / nullif(1 - n_profiles / cell_profiles, 0) / cell_units
        else n_units / nullif(cell_units - 1, 0)
    end, 0) as weight
from units
inner join cells using (cell_id)
