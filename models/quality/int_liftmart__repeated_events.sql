{% set facts = ['profile_id', 'occurred_at'] + liftmart.event_readers() | map(attribute='input') | list %}

with events as (
    select * from {{ ref('int_liftmart__visible_events') }}
),

repeated_ids as (
    select
        log_name as repeated_log,
        event_id as repeated_id
    from {{ ref('int_liftmart__visible_events') }}
    where event_id is not null
    group by log_name, event_id
    having count(*) > 1
)

select
    events.*,
    row_number() over (partition by log_name, event_id order by ingested_at) as copy_number,
    dense_rank() over (partition by log_name, event_id order by {{ facts | join(', ') }}) as version_number
from events
inner join repeated_ids on log_name = repeated_log and event_id = repeated_id
