{{ config(liftmart.storage('table')) }}

{% set profiles = liftmart.setting('profiles') and liftmart.open_source(liftmart.setting('profiles'), 'profiles') %}
{% set profile_id = profiles and liftmart.key_column(profiles, 'profile_id', required=true) %}
{% set valid_from = profiles and liftmart.key_column(profiles, 'valid_from') %}
{% set attributes = liftmart.attribute_columns(profiles, [profile_id, valid_from]) if profiles else [] %}

with typed as (
    select
        {{ liftmart.read_text(profile_id) }} as profile_id,
        {{ liftmart.select_attributes(profiles, attributes) }}
        {{ 'true' if valid_from else 'false' }} as liftmart_has_times,
        {% if valid_from and not profiles.get('predates_assignment') %}
            min({{ liftmart.one_if(liftmart.is_written_as_date(profiles, valid_from)) }}) over () = 1
        {% else %}
            false
        {% endif %}
            as liftmart_is_by_day,
        {{ liftmart.read_time(profiles, valid_from) }} as liftmart_valid_from
    from {{ profiles.relation if profiles else '(select 1 as one)' }} as raw
    where {{ 'true' if profiles else 'false' }}
),

versions as (
    select {{ liftmart.distinct_by(['profile_id', 'liftmart_valid_from'], attributes) }} * from typed
)

select
    *,
    lead(liftmart_valid_from) over (partition by profile_id order by liftmart_valid_from) as liftmart_valid_until
from versions
