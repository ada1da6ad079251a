{{ config(liftmart.storage('step')) }}

with hours as (
    select
        log_name,
        min(first_event_at) as first_at,
        max(last_event_at) as last_at,
        sum(n_rows) as n_rows
    from {{ ref('int_liftmart__log_counts') }}
    where occurred_hour is not null
    group by log_name, occurred_hour
)

{{ liftmart.select_strays('hours', 'log_name') }}
