{{ config(liftmart.storage('table', enabled=liftmart.has_links() and liftmart.setting('rehearsal') is not none)) }}

with links as (
    select * from {{ ref('stg_liftmart__identities') }} where is_visible
),

-- A person has several devices more often than a device has several people, so the column with fewer ids holds the people.
sides as (
    select count(distinct alias_id) <= count(distinct profile_id) as is_alias_the_person from links
),

oriented as (
    select
        case when is_alias_the_person then profile_id else alias_id end as device_id,
        case when is_alias_the_person then alias_id else profile_id end as person_id,
        linked_at
    from links
    cross join sides
)

select device_id, person_id
from (
    select *, row_number() over (partition by device_id order by linked_at nulls last, person_id) as place
    from oriented
) as ranked
where place = 1
