{{ config(liftmart.storage('step')) }}

{% set cell, products = 'experiment_id, metric, variant, stratum, phase, n_days, first_day', liftmart.period_products() %}

with sums as (
    select *
    from {{ ref('int_liftmart__period_sums') }}
    inner join (select experiment_id, metric, is_ratio from {{ ref('int_liftmart__followed_parts') }} where is_first) as parts
        using (experiment_id, metric)
    inner join (select experiment_id, sums_clusters from {{ ref('cfg_liftmart__experiments') }}) as designs using (experiment_id)
),

-- A cluster is one unit, with the sums or the means of its profiles.
clusters as (
    select
        {{ cell }},
        is_ratio or sums_clusters as has_denominator,
        sum(n) as n_profiles,
        sum(sum_y) / case when sums_clusters then 1 else sum(n) end as y,
        sum(case when is_ratio then sum_d when sums_clusters then n else 0 end) / case when sums_clusters then 1 else sum(n) end as d
    from sums
    where cluster_id is not null
    group by {{ cell }}, cluster_id, is_ratio, sums_clusters
),

units as (
    select
        {{ cell }}, is_ratio as has_denominator,
        {% for product in products %}
            sum_{{ product }},
        {% endfor %}
        n, n as n_profiles, n_not_zero, n_one
    from sums
    where cluster_id is null

    union all

    select
        {{ cell }}, has_denominator,
        {% for product in products %}
            {{ product | join(' * ') }},
        {% endfor %}
        1, n_profiles, case when y <> 0 then 1 else 0 end, 0
    from clusters
)

select
    {{ cell }},
    has_denominator,
    {% for product in products %}
        {{ liftmart.cast('sum(sum_' ~ product ~ ')', 'number') }} as sum_{{ product }},
    {% endfor %}
    {% for count in ['n', 'n_profiles', 'n_not_zero', 'n_one'] %}
        cast(sum({{ count }}) as bigint) as {{ count }}{{ ',' if not loop.last }}
    {% endfor %}
from units
group by {{ cell }}, has_denominator
