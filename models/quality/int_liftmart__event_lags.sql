{{ config(liftmart.storage('step')) }}

with enrolment_days as (
    select experiment_id, min(assigned_at) as first_at, max(assigned_at) as last_at, count(*) as n
    from {{ ref('int_liftmart__assignments') }}
    inner join {{ ref('int_liftmart__experiments_to_build') }} using (experiment_id)
    group by experiment_id, cast(assigned_at as date)
),

-- An experiment's latest two days in a log's span, and as many more as hold 4,000 profiles.
recent as (
    select experiment_id, log_number, min(first_at) as since, max(last_at) as until_then
    from (
        select
            experiment_id,
            log_number,
            first_at,
            last_at,
            row_number() over (partition by experiment_id, log_number order by first_at desc) as place,
            sum(n) over (partition by experiment_id, log_number order by first_at desc) - n as n_later
        from enrolment_days
        cross join {{ ref('int_liftmart__log_spans') }}
        where not is_date_only and first_at between complete_from and last_event_at
    ) as ranked
    where place <= 2 or n_later < 4000
    group by experiment_id, log_number
),

assigned as (
    select
        experiment_id,
        log_number,
        profile_id,
        {{ liftmart.add_seconds('assigned_at', -16 * 3600) }} as watched_from,
        {{ liftmart.add_seconds('assigned_at', 16 * 3600) }} as watched_until,
        {{ liftmart.to_epoch('assigned_at') }} as assigned_microsecond
    from {{ ref('int_liftmart__assignments') }}
    inner join recent using (experiment_id)
    where assigned_at between since and until_then
),

lags as (
    select distinct
        experiment_id,
        assigned.log_number,
        assigned.profile_id,
        -- Two minutes' grace takes in the event that led to the assignment.
        cast(
            floor(({{ liftmart.to_epoch('occurred_at') }} - assigned_microsecond + 120e6) / {{ liftmart.cast('900e6', 'number') }})
            as bigint
        ) as quarter_hours,
        floor(mod(assigned_microsecond, 86400000000) / {{ liftmart.cast('3600e6', 'number') }}) as hour_of_day
    from {{ ref('int_liftmart__events_in_reach') }} as events
    inner join {{ liftmart.by_logged_id('assigned') }} as assigned
        on events.log_number = assigned.log_number and events.profile_id = assigned.logged_id
    where occurred_at > watched_from and occurred_at < watched_until
)

select
    experiment_id,
    log_name,
    quarter_hours,
    count(*) as n_profiles,
    count(distinct hour_of_day) as n_hours_of_day
from lags
inner join {{ ref('cfg_liftmart__logs') }} using (log_number)
group by experiment_id, log_name, quarter_hours
