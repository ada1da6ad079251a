{{ config(liftmart.storage('view')) }}

with in_conflict as (
    select experiment_id, profile_id, variant
    from {{ ref('int_liftmart__repeated_entries') }}
    where liftmart_in_conflict

    union all

    select experiment_id, profile_id, variant
    from {{ ref('int_liftmart__designs') }}
    inner join {{ ref('int_liftmart__clusters') }} using (experiment_id, liftmart_cluster)
    where is_split
)

select experiment_id, variant, count(distinct profile_id) as n_profiles
from in_conflict
where variant is not null
group by experiment_id, variant
