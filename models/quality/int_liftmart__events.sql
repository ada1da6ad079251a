{{ config(materialized='view') }}

{% set columns = (
    ['log_name', 'event_id', 'profile_id', 'occurred_at', 'ingested_at', 'is_written_as_date']
    + liftmart.group_columns()
    + liftmart.event_readers() | map(attribute='input') | list
) | join(', ') %}

-- Repeats are few, so setting them aside is far cheaper than ranking every event.
select {{ columns }}
from {{ ref('int_liftmart__visible_events') }} as events
where not exists (
    select 1 from {{ ref('int_liftmart__repeated_events') }} as repeats
    where repeats.log_name = events.log_name and repeats.event_id = events.event_id
)

union all

select {{ columns }}
from {{ ref('int_liftmart__repeated_events') }}
where copy_number = 1
