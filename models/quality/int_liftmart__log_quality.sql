{{ config(liftmart.storage('table', tags='liftmart_logs')) }}

with row_counts as (
    select
        log_name,
        sum(n_rows) as n_rows,
        sum(n_without_profile) as n_without_profile,
        sum(n_without_event_id) as n_without_event_id,
        sum(n_without_value) as n_without_value,
        sum(case when occurred_hour is null then n_rows else 0 end) as n_without_time,
        min(blank_column) as blank_column
    from {{ ref('int_liftmart__log_counts') }}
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
    repeats.conflict_example,
    cast(coalesce(row_counts.n_rows, 0) as bigint) as n_rows,
    cast(coalesce(row_counts.n_without_profile, 0) as bigint) as n_without_profile,
    cast(coalesce(row_counts.n_without_time, 0) as bigint) as n_without_time,
    cast(coalesce(row_counts.n_without_event_id, 0) as bigint) as n_without_event_id,
    cast(coalesce(row_counts.n_without_value, 0) as bigint) as n_without_value,
    coalesce(repeats.n_repeats, 0) as n_repeats,
    coalesce(repeats.n_conflicts, 0) as n_conflicts
from {{ ref('cfg_liftmart__logs') }} as logs
left join row_counts on logs.log_name = row_counts.log_name
left join repeats on logs.log_name = repeats.log_name
