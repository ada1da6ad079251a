{% set unmatched = [] %}
{% for metric in liftmart.event_readers() %}
    {% do unmatched.append(
        'case when log_name = ' ~ liftmart.literal(metric.log) ~ ' and count(' ~ metric.input ~ ') = 0'
        ~ ' then ' ~ liftmart.literal(metric.name) ~ ' end'
    ) %}
{% endfor %}

with logs as (
    select * from {{ ref('stg_liftmart__logs') }}
),

row_counts as (
    select
        log_name,
        count(*) as n_rows,
        count(*) - count(profile_id) as n_without_profile,
        count(*) - count(occurred_at) as n_without_time,
        count(*) - count(event_id) as n_without_event_id,
        count(blank_column) as n_without_value,
        min(blank_column) as blank_column,
        count(near_miss_column) as n_near_miss_values,
        min(near_miss_column) as near_miss_column,
        concat_ws(', ', {{ unmatched | join(', ') or "''" }}) as unmatched_metrics
    from {{ ref('stg_liftmart__events') }}
    group by log_name
),

repeats as (
    select
        log_name,
        count(case when copy_number > 1 then 1 end) as n_repeats,
        count(distinct case when version_number > 1 then event_id end) as n_conflicts,
        min(case when version_number > 1 then event_id end) as conflict_example
    from {{ ref('int_liftmart__repeated_events') }}
    group by log_name
)

select
    logs.log_name,
    row_counts.blank_column,
    row_counts.near_miss_column,
    repeats.conflict_example,
    coalesce(row_counts.unmatched_metrics, '') as unmatched_metrics,
    coalesce(row_counts.n_rows, 0) as n_rows,
    coalesce(row_counts.n_without_profile, 0) as n_without_profile,
    coalesce(row_counts.n_without_time, 0) as n_without_time,
    coalesce(row_counts.n_without_event_id, 0) as n_without_event_id,
    coalesce(row_counts.n_without_value, 0) as n_without_value,
    coalesce(row_counts.n_near_miss_values, 0) as n_near_miss_values,
    coalesce(repeats.n_repeats, 0) as n_repeats,
    coalesce(repeats.n_conflicts, 0) as n_conflicts
from logs
left join row_counts on logs.log_name = row_counts.log_name
left join repeats on logs.log_name = repeats.log_name
