{% set cells = liftmart.count_cells() %}
{% set tallies = liftmart.tallies() %}

with counts as (
    select
        {{ cells | join(', ') }},
        n_rows as n_events,
        n_without_profile,
        {% for tally in tallies %}
            {{ tally }},
        {% endfor %}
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
        case when profile_id is null then -1 else 0 end as n_without_profile,
        {% for tally, counted in tallies.items() %}
            case when {{ counted }} is null then 0 else -1 end as {{ tally }},
        {% endfor %}
        0 as n_written_with_clock,
        occurred_at as first_event_at,
        occurred_at as last_event_at,
        ingested_at as last_ingested_at
    from {{ ref('int_liftmart__repeated_events') }}
    where copy_number > 1
)

select
    {{ cells | join(', ') }},
    {% for count in ['n_events', 'n_without_profile', 'n_written_with_clock'] + tallies | list %}
        {{ liftmart.cast('sum(' ~ count ~ ')', 'integer') }} as {{ count }},
    {% endfor %}
    min(first_event_at) as first_event_at,
    max(last_event_at) as last_event_at,
    max(last_ingested_at) as last_ingested_at
from counts
inner join {{ ref('int_liftmart__log_strays') }} using (log_name)
where first_event_at between usual_from and usual_until
group by {{ cells | join(', ') }}
having sum(counts.n_events) > 0
