{{ config(liftmart.storage('state')) }}

{% set inputs, groups = liftmart.inputs(), liftmart.group_columns() %}

with events as (
    select
        *,
        {{ liftmart.start_of_hour('occurred_at') }} as occurred_hour,
        cast(ceil({{ liftmart.seconds_between('occurred_at', 'ingested_at') }} / 3600) as bigint) as delay_hours,
        case when occurred_at is null then profile_id end as timeless_id,
        {{ liftmart.hash_of(['event_key', 'profile_id', 'occurred_at']) }} as row_hash,
        case
            {% for input in inputs if input.column %}
                when {{ input.filter }} and {{ input.column }} is null then {{ liftmart.literal(input.value) }}
            {% endfor %}
            when false then ''
        end as blank_column
    from ({{ liftmart.select_events(is_new=true) }}) as events
)

-- One pass gives the guard its counts, and each input its digest for each hour.
select
    log_name,
    occurred_hour,
    delay_hours,
    is_visible,
    timeless_id,
    {% for group in groups %}
        {{ group }},
    {% endfor %}
    {% for tally in liftmart.tallies() %}
        count(case when {{ tally.counts }} then 1 end) as {{ tally.name }},
    {% endfor %}
    {% for input in inputs %}
        {{ liftmart.digest_of(['row_hash', input.column] | select | list, input.filter) }} as digest_{{ input.name }},
    {% endfor %}
    count(*) as n_rows,
    count(*) - count(profile_id) as n_without_profile,
    count(*) - count(event_key) as n_without_event_id,
    count(case when not is_written_as_date then 1 end) as n_written_with_clock,
    count(blank_column) as n_without_value,
    min(blank_column) as blank_column,
    min(occurred_at) as first_event_at,
    max(occurred_at) as last_event_at,
    max(ingested_at) as last_ingested_at
from events
group by {{ (groups + ['log_name']) | join(', ') }}, occurred_hour, delay_hours, is_visible, timeless_id

{{ liftmart.union_earlier_rows('int_liftmart__log_counts') }}
