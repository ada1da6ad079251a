{% set cells = liftmart.count_cells() %}

with counts as (
    select
        {{ cells | join(', ') }},
        n_rows as n_events,
        n_written_with_clock,
        first_event_at,
        last_event_at,
        last_ingested_at
    from {{ ref('int_liftmart__log_counts') }}
    where is_visible

    union all

    -- Each further copy of an event is taken off again.
    select
        {{ cells.values() | join(', ') }},
        -1 as n_events,
        0 as n_written_with_clock,
        occurred_at as first_event_at,
        occurred_at as last_event_at,
        ingested_at as last_ingested_at
    from {{ ref('int_liftmart__repeated_events') }}
    where copy_number > 1
)

select
    {{ cells | join(', ') }},
    {{ liftmart.cast('sum(n_events)', 'integer') }} as n_events,
    {{ liftmart.cast('sum(n_written_with_clock)', 'integer') }} as n_written_with_clock,
    min(first_event_at) as first_event_at,
    max(last_event_at) as last_event_at,
    max(last_ingested_at) as last_ingested_at
from counts
where occurred_hour is not null
group by {{ cells | join(', ') }}
having sum(counts.n_events) > 0
