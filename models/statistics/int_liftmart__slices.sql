{{ config(liftmart.storage('view')) }}

{% set groups, slots = ref('int_liftmart__profile_groups'), liftmart.slots() %}

with analyses as (
    select * from {{ ref('int_liftmart__analyses') }}
),

-- What is recorded of each metric. A cluster spans days, so its days can't be merged later: it gets a running record.
records as (
    select analysis_id, record, '' as segment_by, 0 as segment_slot
    from analyses
    inner join {{ ref('cfg_liftmart__experiments') }} using (experiment_id)
    cross join (
        {{ liftmart.select_rows({'record': 'text'}, [['everyone'], ['outcome'], ['overlap'], ['running'], ['profiles'], ['complier']]) }}
    ) as kinds
    where
        record in ('everyone', 'outcome')
        or (record = 'overlap' and role = 'primary')
        or (record in ('running', 'profiles') and cluster_by is not null)
        or (record = 'complier' and exposure_name <> metric and not is_ratio and not is_quantile)

    union all

    select analysis_id, 'segment', covariate, slot
    from analyses
    inner join {{ ref('int_liftmart__covariates') }} using (experiment_id, metric)
    where list_name = 'segments'

    union all

    select distinct analysis_id, 'so_far', '', 0
    from {{ groups }}
    where is_early
),

days as (
    select distinct analysis_id, closes_on as running_to
    from {{ groups }}
    where cluster_id is not null and is_known and closes_on is not null
),

sliced as (
    select
        profile_groups.*,
        records.record,
        coalesce(other_experiment, segment_by) as slice_by,
        coalesce(case
            {% for slot in slots.segments %}
                when segment_slot = {{ slot }} then segment_{{ slot }}
            {% endfor %}
            when record = 'overlap' then other_variant
            when record = 'running' then {{ liftmart.cast('running_to', 'text') }}
            when record = 'outcome' and cluster_id is null then {{ liftmart.cast('closes_on', 'text') }}
        end, '') as slice,
        case when record <> 'profiles' then cluster_id end as unit_cluster
    from {{ groups }} as profile_groups
    inner join records on profile_groups.analysis_id = records.analysis_id
    left join days on record = 'running' and profile_groups.analysis_id = days.analysis_id and closes_on <= running_to
    where
        (other_experiment is not null) = (record = 'overlap')
        and (is_known or record = 'everyone' or (is_early and record = 'so_far'))
        and (exposure is not null or record <> 'complier')
        and (running_to is not null or record <> 'running')
)

-- A cell is a row of experiment_moments. Its units are clusters, or groups of profiles.
select
    *,
    {{ liftmart.hash_of(['analysis_id', 'record', 'variant', 'stratum', 'phase', 'slice_by', 'slice']) }} as cell_id,
    case when unit_cluster is null then group_id else {{ liftmart.hash_of(['unit_cluster']) }} end as unit_key
from sliced
