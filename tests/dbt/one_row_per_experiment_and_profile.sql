{{ config(enabled=not liftmart.is_idle()) }}

{% set profiles = ref('experiment_profiles') %}
{% set key = liftmart.hash_of(['experiment_id', 'profile_id']) %}

select
    experiment_id,
    profile_id
from {{ profiles }}
where {{ key }} in ({{ liftmart.repeated_keys('select ' ~ key ~ ' as row_key from ' ~ profiles, 'row_key') }})
group by experiment_id, profile_id
having count(*) > 1

union all

select
    experiment_id,
    profile_id
from {{ profiles }}
where profile_id is null or variant is null
