{{ config(enabled=var('liftmart').get('example', false)) }}

-- The table in docs/how-to/dbt.md, worked out by eye from the seeds.
with wanted (profile_id, variant, plan, viewed, seconds, viewing_days, pre_seconds) as (
    values
    ('A', 'old', 'basic', 1, 70, 2, 100),
    ('B', 'old', 'basic', 0, 0, 0, 0),
    ('C', 'old', 'premium', null, null, null, 0),
    ('D', 'new', 'premium', 0, 45, 1, 0),
    ('E', 'new', 'basic', 1, 90, 1, null),
    ('F', 'new', 'basic', null, null, null, 0)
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
