{{ config(liftmart.storage('table')) }}

with counts as (
    select
        analysis_id, record, variant, stratum, phase, slice_by, slice,
        quantile_value,
        sum(n) as n,
        dense_rank() over (partition by analysis_id, record, slice_by order by quantile_value) as place
    from {{ ref('int_liftmart__slices') }}
    where quantile_value is not null and record <> 'everyone'
    group by analysis_id, record, variant, stratum, phase, slice_by, slice, quantile_value
),

binned as (
    select *, ceil(place * 1e4 / max(place) over (partition by analysis_id, record, slice_by)) as bin
    from counts
)

select
    experiment_id, record, metric, variant, stratum, phase, slice_by, slice,
    cast(bin as bigint) as bin,
    min(quantile_value) as lowest,
    max(quantile_value) as highest,
    cast(sum(n) as bigint) as n
from binned
inner join {{ ref('int_liftmart__analyses') }} using (analysis_id)
group by experiment_id, record, metric, variant, stratum, phase, slice_by, slice, binned.bin
