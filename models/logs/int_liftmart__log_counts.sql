{{ config(tags='liftmart_kept') }}

{% set cells = liftmart.count_cells() %}
{% set inputs = liftmart.event_inputs() | map(attribute='input') | list %}

with events as (
    select
        *,
        {{ cells.occurred_hour }} as occurred_hour,
        {{ cells.delay_hours }} as delay_hours,
        {{ liftmart.is_visible() }} as is_visible
    from ({{ liftmart.select_logs(is_new=true) }}) as events
)

-- One pass gives the guard its counts, and each hour its fingerprint.
select
    {{ cells | join(', ') }},
    is_visible,
    count(*) as n_rows,
    count(*) - count(profile_id) as n_without_profile,
    count(*) - count(event_id) as n_without_event_id,
    count(case when not is_written_as_date then 1 end) as n_written_with_clock,
    count(blank_column) as n_without_value,
    min(blank_column) as blank_column,
    {% for tally, counted in liftmart.tallies().items() %}
        count({{ counted }}) as {{ tally }},
    {% endfor %}
    min(occurred_at) as first_event_at,
    max(occurred_at) as last_event_at,
    max(ingested_at) as last_ingested_at,
    {{ liftmart.digest_of(['event_id', 'profile_id', 'occurred_at'] + inputs) }} as digest
from events
group by {{ cells | join(', ') }}, is_visible

{{ liftmart.union_earlier_rows('int_liftmart__log_counts') }}
