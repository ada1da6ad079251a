{{ config(liftmart.storage('state')) }}

with earlier as (
    select
        log_name,
        occurred_hour,
        max(n_events) as n_events
    from (
        {{ liftmart.select_rows({'log_name': 'text', 'occurred_hour': 'timestamp', 'n_events': 'integer'}) }}
        {% for model in ['log_volume', 'int_liftmart__expired_hours'] if liftmart.published(model) %}
            union all
            select
                log_name,
                occurred_hour,
                n_events
            from {{ liftmart.published(model) }}
        {% endfor %}
    ) as published
    where {{ liftmart.is_plausible('occurred_hour') }}
    group by log_name, occurred_hour
),

present as (
    select
        log_name,
        occurred_hour,
        sum(n_rows) as n_rows
    from {{ ref('int_liftmart__log_counts') }}
    group by log_name, occurred_hour
),

compared as (
    select
        earlier.*,
        coalesce(present.n_rows, 0) as n_left,
        case when 10 * coalesce(present.n_rows, 0) < earlier.n_events then 1 else 0 end as is_emptied
    from earlier
    left join present on earlier.log_name = present.log_name and earlier.occurred_hour = present.occurred_hour
    where earlier.log_name in (select in_run.log_name from present as in_run)
),

running as (
    select
        *,
        lag(is_emptied) over (partition by log_name order by occurred_hour) as follows_emptied,
        sum(n_left) over (partition by log_name order by occurred_hour) - n_left as n_left_before,
        sum(n_events) over (partition by log_name order by occurred_hour) - n_events as n_events_before
    from compared
)

-- Next to nothing is left before these hours. The cut itself may fall inside the last of them.
select
    log_name,
    occurred_hour,
    n_events
from running
where
    50 * n_left_before <= n_events_before
    and (is_emptied = 1 or (follows_emptied = 1 and n_left < n_events))
