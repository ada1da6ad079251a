{{ config(liftmart.link_storage('view')) }}

{% set links, profiles = ref('int_liftmart__profile_links'), ref('stg_liftmart__profiles') %}
{% set attributes = liftmart.attributes_of(profiles) | map(attribute='sql') | list %}

select
    experiment_id,
    {{ liftmart.digest_of(['profile_id', 'alias_id', 'linked_at', 'certain_from', 'is_kept']) }} as digest
from {{ links }}
group by experiment_id

union all

-- A linked id may lend its attributes.
select experiment_id, {{ liftmart.digest_of(['profile_id', 'liftmart_valid_from', 'liftmart_is_by_day'] + attributes) }}
from (select experiment_id, alias_id as profile_id, assigned_at from {{ links }}) as lenders
inner join {{ profiles }} using (profile_id)
where coalesce(liftmart_valid_from <= assigned_at, true)
group by experiment_id

union all

-- The checks on ids are taken over with the rows, and they differ once there are identities.
select experiment_id, {{ liftmart.digest_of(["'trusted'" if liftmart.setting('identities', {}).get('trust_ids') else "'checked'"]) }}
from {{ ref('cfg_liftmart__experiments') }}
group by experiment_id
