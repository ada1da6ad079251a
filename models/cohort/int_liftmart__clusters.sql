{{ config(liftmart.storage('table')) }}

select
    experiment_id,
    liftmart_cluster,
    min(assigned_at) as assigned_at,
    min(liftmart_exposed_at) as exposed_at,
    min(variant) <> max(variant) or count(case when liftmart_in_conflict then 1 end) > 0 as is_split,
    -- One profile stands for the cluster wherever units are counted.
    coalesce(
        min(case when liftmart_own_status = 'analysed' then profile_id end),
        min(case when liftmart_status = 'analysed' then profile_id end),
        min(profile_id)
    ) as lead_id
from {{ ref('int_liftmart__designs') }}
where liftmart_cluster is not null and variant is not null
group by experiment_id, liftmart_cluster
having case
    when count(distinct case when liftmart_status = 'analysed' then liftmart_stratum end) > 1
        then {{ liftmart.stop_experiment(
            'experiment_id',
            "'the cluster \"' || liftmart_cluster || '\" lies in more than one stratum. Strata must be attributes of the whole cluster.'",
            'text'
        ) }}
end is null
