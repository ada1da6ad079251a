{{ config(liftmart.storage('step', tags='liftmart_logs')) }}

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

-- Copies of one event agree on all but their time, which is at most an hour after the first.
repeated_ids as (
    select
        log_name,
        event_id,
        count(*) as n_rows,
        count(case when seconds_after_first > 10 then 1 end) as n_slow_copies,
        max(version_number) > 1 or coalesce(max(seconds_after_first), 0) > 3600 as is_conflict
    from {{ ref('int_liftmart__repeated_events') }}
    group by log_name, event_id
    having count(*) > 1
),

repeats as (
    select
        log_name,
        count(*) as n_repeated_ids,
        sum(n_rows - 1) as n_repeats,
        sum(n_slow_copies) as n_slow_copies,
        count(case when is_conflict then 1 end) as n_conflicts,
        sum(case when is_conflict then n_rows end) as n_rows_in_conflict,
        min(case when is_conflict then event_id end) as conflict_example
    from repeated_ids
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
    cast(coalesce(repeats.n_repeats, 0) as bigint) as n_repeats,
    cast(coalesce(repeats.n_slow_copies, 0) as bigint) as n_slow_copies,
    cast(coalesce(repeats.n_rows_in_conflict, 0) as bigint) as n_rows_in_conflict,
    coalesce(repeats.n_repeated_ids, 0) as n_repeated_ids,
    coalesce(repeats.n_conflicts, 0) as n_conflicts
from {{ ref('cfg_liftmart__logs') }} as logs
left join row_counts on logs.log_name = row_counts.log_name
left join repeats on logs.log_name = repeats.log_name
