{% set experiments = liftmart.setting('experiments', {}).values() %}
{% set is_clustered = liftmart.setting('is_clustered') or experiments | selectattr('cluster') | list %}
{{ config(materialized='table' if is_clustered else 'view') }}

{% set triggers = ref('int_liftmart__triggers') %}
{% set attributes = liftmart.attributes_of(ref('int_liftmart__assignments')) %}
{% set triggered = liftmart.triggers() | map(attribute='experiment') | list %}

with designed as (
    select
        *,
        {{ liftmart.cast('null', 'timestamp') ~ ' as triggered_at,' if not triggered }}
        {{ liftmart.cluster_of(attributes) }} as liftmart_cluster,
        {{ liftmart.stratum_of(attributes) }} as liftmart_stratum,
        case
            when liftmart_status <> 'analysed' then liftmart_status
            {% if triggered %}
                when experiment_id in ({{ liftmart.literals(triggered) }}) and triggered_at is null then 'not_triggered'
            {% endif %}
            else 'analysed'
        end as liftmart_own_status
    from {{ ref('int_liftmart__assignments') }}
    {{ 'left join ' ~ triggers ~ ' using (liftmart_row)' if triggered }}
    where experiment_id in ({{ liftmart.literals(liftmart.experiments_to_build()) }})
),

clusters as (
    select
        experiment_id,
        liftmart_cluster,
        min(assigned_at) as liftmart_cluster_assigned_at,
        min(liftmart_exposed_at) as liftmart_cluster_exposed_at,
        min(variant) <> max(variant) or count(case when liftmart_in_conflict then 1 end) > 0 as liftmart_is_split,
        count(distinct case when liftmart_status = 'analysed' then liftmart_stratum end) as liftmart_n_strata,
        -- One profile stands for the cluster wherever units are counted.
        coalesce(
            min(case when liftmart_own_status = 'analysed' then profile_id end),
            min(case when liftmart_status = 'analysed' then profile_id end),
            min(profile_id)
        ) as liftmart_lead_id
    from designed
    where {{ 'true' if is_clustered else 'false' }} and liftmart_cluster is not null and variant is not null
    group by experiment_id, liftmart_cluster
)

select
    experiment_id,
    profile_id,
    variant,
    assigned_at,
    triggered_at,
    coalesce(liftmart_cluster_exposed_at, liftmart_exposed_at) as first_exposed_at,
    {% for attribute in attributes %}
        {{ attribute.sql }},
    {% endfor %}
    liftmart_row,
    liftmart_n_rows,
    liftmart_n_assigned_rows,
    liftmart_stopped_at,
    liftmart_cluster,
    case
        when liftmart_n_strata > 1 then {{ liftmart.raise_error(
            "'Unreadable input: experiments.' || experiment_id || ': the cluster \"' || liftmart_cluster"
            ~ " || '\" lies in more than one stratum. Strata must be attributes of the whole cluster.'",
            'text'
        ) }}
        else liftmart_stratum
    end as liftmart_stratum,
    coalesce(liftmart_cluster_assigned_at, assigned_at) as liftmart_unit_assigned_at,
    {{ liftmart.phase_of('coalesce(liftmart_cluster_assigned_at, assigned_at)') }} as liftmart_phase,
    coalesce(liftmart_lead_id = profile_id, true) as liftmart_is_unit,
    case when liftmart_is_split and variant is not null then 'conflict' else liftmart_own_status end as liftmart_status
from designed
left join clusters using (experiment_id, liftmart_cluster)
