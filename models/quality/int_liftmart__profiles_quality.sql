{{ config(liftmart.storage('step')) }}

with versions as (
    select
        profile_id,
        liftmart_has_times,
        liftmart_has_times and liftmart_valid_from is null as is_timeless,
        count(*) as n_rows
    from {{ ref('stg_liftmart__profiles') }}
    group by profile_id, liftmart_has_times, liftmart_valid_from
),

judged as (
    select *, n_rows > 1 and profile_id is not null and not is_timeless as is_conflict
    from versions
)

-- Rows that have no id describe nobody, so they are not among n_rows.
select
    cast(coalesce(sum(case when profile_id is not null then n_rows end), 0) as bigint) as n_rows,
    cast(coalesce(sum(case when profile_id is null then n_rows end), 0) as bigint) as n_without_profile,
    cast(coalesce(sum(case when profile_id is not null and is_timeless then n_rows end), 0) as bigint) as n_without_time,
    cast(coalesce(sum(case when is_conflict then n_rows end), 0) as bigint) as n_rows_in_conflict,
    count(case when liftmart_has_times then 1 end) > 0 as has_times,
    count(case when is_conflict then 1 end) as n_conflicts,
    min(case when is_conflict then profile_id end) as conflict_example
from judged
