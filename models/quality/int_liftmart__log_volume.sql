{{ config(liftmart.storage('table')) }}

{% set tallies, groups = liftmart.tallies(), liftmart.group_columns() %}
{% set cell = (['log_name'] + groups) | join(', ') %}

with counts as (
    select
        {{ cell }},
        {% for tally in tallies %}
            {{ tally.name }},
        {% endfor %}
        occurred_hour,
        delay_hours,
        n_rows as n_events,
        n_without_profile,
        n_written_with_clock,
        first_event_at,
        last_event_at,
        last_ingested_at
    from {{ ref('int_liftmart__log_counts') }}
    where is_visible

    union all

    -- Each further copy of an event is taken off again.
    select
        {{ cell }},
        {% for tally in tallies %}
            case when {{ tally.counts }} then -1 else 0 end as {{ tally.name }},
        {% endfor %}
        {{ liftmart.start_of_hour('occurred_at') }} as occurred_hour,
        cast(ceil({{ liftmart.seconds_between('occurred_at', 'ingested_at') }} / 3600) as bigint) as delay_hours,
        -1 as n_events,
        case when profile_id is null then -1 else 0 end as n_without_profile,
        0 as n_written_with_clock,
        occurred_at as first_event_at,
        occurred_at as last_event_at,
        ingested_at as last_ingested_at
    from {{ ref('int_liftmart__repeated_events') }}
    where copy_number > 1
)

select
    {{ cell }},
    {% for tally in tallies %}
        cast(sum({{ tally.name }}) as bigint) as {{ tally.name }},
    {% endfor %}
    occurred_hour,
    delay_hours,
    cast(sum(n_events) as bigint) as n_events,
    cast(sum(n_without_profile) as bigint) as n_without_profile,
    cast(sum(n_written_with_clock) as bigint) as n_written_with_clock,
    min(first_event_at) as first_event_at,
    max(last_event_at) as last_event_at,
    max(last_ingested_at) as last_ingested_at
from counts
inner join {{ ref('int_liftmart__log_strays') }} using (log_name)
where first_event_at between usual_from and usual_until
group by {{ cell }}, occurred_hour, delay_hours
having sum(counts.n_events) > 0
