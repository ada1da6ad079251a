{{ config(liftmart.storage('state')) }}

{% set inputs, groups = liftmart.inputs(), liftmart.group_columns() %}
{% set cell = (groups + ['log_name', 'occurred_hour', 'delay_hours', 'is_visible', 'timeless_id']) | join(', ') %}
{% set columns = (
    ['log_name', 'occurred_hour', 'delay_hours', 'is_visible', 'timeless_id'] + groups
    + liftmart.tallies() | map(attribute='name') | list + inputs | map(attribute='name') | map('replace', 'input_', 'digest_input_') | list
    + ['n_rows', 'n_without_profile', 'n_without_event_id', 'n_written_with_clock', 'n_without_value', 'blank_column']
    + ['first_event_at', 'last_event_at', 'last_ingested_at']
) | join(', ') %}
{% set missing_timeless = [] %}
{% for name in liftmart.partly_read_logs() if liftmart.setting('logs')[name].scan.misses_timeless %}
    {% do missing_timeless.append(name) %}
{% endfor %}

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
),

-- One pass gives the guard its counts, and each input its digest for each hour.
counts as (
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
    group by {{ cell }}

    {{ liftmart.union_earlier_rows('int_liftmart__log_counts') }}
    {{ liftmart.union_unread_rows('int_liftmart__log_counts', 'occurred_hour', columns) }}
)

{% if missing_timeless %}
    -- Events with no time may lie in partitions that were not read, so the larger of two counts of them stands.
    select {{ columns }}
    from (
        select *, row_number() over (partition by {{ cell }} order by n_rows desc) as place
        from (
            select * from counts
            union all
            select {{ columns }} from {{ liftmart.previous('int_liftmart__log_counts') }}
            where occurred_hour is null and log_name in ({{ liftmart.literals(missing_timeless) }})
        ) as either_run
    ) as ranked
    where place = 1
{% else %}
    select * from counts
{% endif %}
