{{ config(enabled=liftmart.setting('example', false) and not liftmart.is_idle()) }}

-- The table in docs/how-to/dbt.md, worked out by eye from the seeds.
with wanted as (
    select
        'A' as profile_id,
        'old' as variant,
        'basic' as plan,
        1 as viewed,
        70 as seconds,
        2 as viewing_days,
        100 as pre_seconds
    union all
    select 'B', 'old', 'basic', 0, 0, 0, 0
    union all
    select 'C', 'old', 'premium', null, null, null, 0
    union all
    select 'D', 'new', 'premium', 0, 45, 1, 0
    union all
    select 'E', 'new', 'basic', 1, 90, 1, null
    union all
    select 'F', 'new', 'basic', null, null, null, 0
),

built as (
    select
        profile_id,
        variant,
        plan,
        viewed,
        seconds,
        viewing_days,
        pre_seconds
    from {{ ref('experiment_profiles') }}
),

both_sides as (
    select * from wanted
    union all
    select * from built
)

select *
from both_sides
group by profile_id, variant, plan, viewed, seconds, viewing_days, pre_seconds
having count(*) <> 2
