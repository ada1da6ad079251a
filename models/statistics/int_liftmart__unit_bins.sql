{{ config(liftmart.storage('view', tags='liftmart_quantiles')) }}

{% set event_values, cell = ref('int_liftmart__event_values'), 'analysis_id, record, variant, stratum, phase, slice_by, slice' %}

-- Each distinct value has a bin of its own, up to 10,000.
with bins as (
    select
        analysis_id,
        amount,
        cast(ceil(
            row_number() over (partition by analysis_id order by amount) * 1e4 / count(*) over (partition by analysis_id)
        ) as bigint) as bin
    from (
        select analysis_id, event_value as amount from {{ event_values }}
        union distinct
        select analysis_id, quantile_value from {{ ref('int_liftmart__profile_groups') }} where quantile_value is not null
    ) as amounts
),

-- A unit is a cluster, or one of the copies in a group of like profiles.
slices as (
    select
        {{ cell }}, cell_id, unit_key, quantile_value, quantile_profile, n,
        case when unit_cluster is null then n else 1 end as copies,
        sum(n) over (partition by cell_id, unit_key) as unit_profiles,
        unit_cluster is not null and not sums_clusters as is_averaged
    from {{ ref('int_liftmart__slices') }}
    inner join (select analysis_id, sums_clusters from {{ ref('int_liftmart__analyses') }} where is_quantile) as analyses
        using (analysis_id)
    where record <> 'everyone'
),

-- Bin 0 holds the units that have no events.
binned as (
    select
        cell_id,
        unit_key,
        coalesce(bin, 0) as bin,
        min(amount) as lowest,
        max(amount) as highest,
        min(copies) as copies,
        min(unit_profiles) as unit_profiles,
        sum(case when amount is null then 0 else n end) as n_values,
        min(case when is_averaged then unit_profiles else copies end) as divisor
    from (
        select slices.*, coalesce(quantile_value, event_value) as amount
        from slices
        left join {{ event_values }} as event_values
            on slices.analysis_id = event_values.analysis_id and slices.quantile_profile = event_values.quantile_profile
    ) as items
    left join bins using (analysis_id, amount)
    group by cell_id, unit_key, coalesce(bin, 0)
),

accumulated as (
    select
        *,
        sum(mass) over (partition by cell_id, unit_key order by bin) as mass_so_far,
        sum(mass) over (partition by cell_id, unit_key) as unit_mass,
        row_number() over (partition by cell_id, unit_key order by bin) = 1 as is_first
    from (select *, {{ liftmart.cast('n_values', 'number') }} / divisor as mass from binned) as weighed
)

-- With c for a unit's mass up to some bin and m for all of it, these add up to the sums of c, c² and c·m at that bin.
select
    {{ cell }}, unit_key, bin, lowest, highest, copies,
    {{ liftmart.cast('n_values', 'number') }} / copies as n_values,
    mass,
    mass * (2 * mass_so_far - mass) as squares,
    mass * unit_mass as products,
    case when is_first then 1 else 0 end as n_units,
    case when is_first then {{ liftmart.cast('unit_profiles', 'number') }} / copies else 0 end as n_profiles
from accumulated
inner join (select distinct {{ cell }}, cell_id from slices) as cells using (cell_id)
