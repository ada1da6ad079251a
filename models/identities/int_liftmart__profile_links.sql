{{ config(liftmart.link_storage('state')) }}

{% set identities = ref('stg_liftmart__identities') %}

-- Everyone who was given a variant has a claim, analysed or not, since the person has met that variant.
with profiles as (
    select experiment_id, profile_id, min(assigned_at) as assigned_at
    from {{ ref('int_liftmart__entries') }}
    where variant is not null and experiment_id in (
        select windows.experiment_id from {{ ref('int_liftmart__experiment_windows') }} as windows
        union all
        select triggered.experiment_id from {{ ref('cfg_liftmart__experiments') }} as triggered
        where triggered.is_analysed and triggered.trigger_log is not null
    )
    group by experiment_id, profile_id
),

both_ways as (
    select profile_id, alias_id, linked_at, certain_from from {{ identities }} where is_visible
    union all
    select alias_id, profile_id, linked_at, certain_from from {{ identities }} where is_visible
),

present as (
    select experiment_id, profile_id, assigned_at, alias_id, linked_at, certain_from
    from profiles
    inner join both_ways using (profile_id)
),

expired as (
    {{ liftmart.select_expired_links('present') }}
),

links as (
    select
        experiment_id,
        profile_id,
        alias_id,
        min(assigned_at) as assigned_at,
        min(linked_at) as linked_at,
        min(certain_from) as certain_from,
        min(is_kept) = 1 as is_kept
    from (
        select *, 0 as is_kept from present
        union all
        select experiment_id, profile_id, assigned_at, alias_id, linked_at, certain_from, 1
        from expired
        inner join profiles using (experiment_id, profile_id)
    ) as known
    group by experiment_id, profile_id, alias_id
),

shared_ids as (
    select experiment_id, alias_id from links group by experiment_id, alias_id having count(*) > 1
),

-- Few ids have rivals, so only those are ranked.
rivals as (
    select
        experiment_id,
        profile_id,
        alias_id,
        row_number() over (partition by experiment_id, alias_id order by assigned_at, profile_id) as place
    from links
    inner join shared_ids using (experiment_id, alias_id)
)

select
    links.experiment_id,
    links.profile_id,
    links.assigned_at,
    links.alias_id,
    links.linked_at,
    links.certain_from,
    links.is_kept,
    namesakes.profile_id is not null as is_a_profile,
    namesakes.profile_id is not null or rivals.place is not null as is_ambiguous,
    namesakes.profile_id is null and coalesce(rivals.place, 1) = 1 as has_outcomes
from links
left join profiles as namesakes on links.experiment_id = namesakes.experiment_id and links.alias_id = namesakes.profile_id
left join rivals
    on links.experiment_id = rivals.experiment_id and links.profile_id = rivals.profile_id and links.alias_id = rivals.alias_id
