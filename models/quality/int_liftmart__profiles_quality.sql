{{ config(liftmart.storage('table')) }}

with versions as (
    select
        profile_id,
        count(*) as n_rows,
        count(case when liftmart_has_times and liftmart_valid_from is null then 1 end) as n_without_time
    from {{ ref('stg_liftmart__profiles') }}
    where profile_id is not null
    group by profile_id, liftmart_valid_from
)

select
    count(*) as n_rows,
    count(case when n_without_time > 0 then 1 end) as n_without_time,
    count(case when n_rows > 1 then 1 end) as n_conflicts,
    min(case when n_rows > 1 then profile_id end) as conflict_example
from versions
