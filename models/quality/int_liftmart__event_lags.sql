{% set assignments, spans = ref('int_liftmart__assignments'), ref('int_liftmart__log_spans') %}
{% set to_build = liftmart.experiments_to_build() %}
{% set day = liftmart.cast('assigned_at', 'date') %}

{# An experiment's latest two days in a log's span, and as many more as hold 4,000 profiles. #}
{% set recent %}
    select experiment_id, log_name, min(first_at) as since, max(last_at) as until_then
    from (
        select
            experiment_id, log_name, first_at, last_at,
            row_number() over (partition by experiment_id, log_name order by first_at desc) as place,
            sum(n) over (partition by experiment_id, log_name order by first_at desc) - n as n_later
        from (
            select experiment_id, min(assigned_at) as first_at, max(assigned_at) as last_at, count(*) as n
            from {{ assignments }}
            where experiment_id in ({{ liftmart.literals(to_build) }})
            group by experiment_id, {{ day }}
        ) as enrolment_days
        cross join {{ spans }}
        where not is_date_only and first_at between complete_from and last_event_at
    ) as ranked
    where place <= 2 or n_later < 4000
    group by experiment_id, log_name
{% endset %}
{% set bounds = run_query(
    'select ' ~ liftmart.to_epoch('min(since)') ~ ' as since, ' ~ liftmart.to_epoch('max(until_then)') ~ ' as until_then from (' ~ recent ~ ') as recent'
)[0] if execute and liftmart.setting('logs') else [none, none] %}
{% set events = liftmart.select_logs(since=liftmart.fetched_time(bounds[0]), until=liftmart.fetched_time(bounds[1])) %}

{% if bounds[0] is none %}

{{ liftmart.no_rows({
    'experiment_id': 'text', 'log_name': 'text', 'quarter_hours': 'integer', 'n_profiles': 'integer', 'n_hours_of_day': 'integer',
}) }}

{% else %}

with recent as (
    {{ recent }}
),

events as (
    {{ events }}
),

lags as (
    select distinct
        assignments.experiment_id,
        events.log_name,
        assignments.profile_id,
        -- Two minutes' grace takes in the event that led to the assignment.
        {{ liftmart.cast(
            'floor((' ~ liftmart.seconds_between('assignments.assigned_at', 'events.occurred_at') ~ ' + 120) / 900)', 'integer'
        ) }} as quarter_hours,
        {{ liftmart.quotient(liftmart.past_whole('assignments.assigned_at', 86400), 3600000000) }} as hour_of_day
    from {{ assignments }} as assignments
    inner join recent on assignments.experiment_id = recent.experiment_id
    inner join events on assignments.profile_id = events.profile_id and recent.log_name = events.log_name
    where
        assignments.assigned_at between recent.since and recent.until_then
        and events.occurred_at > {{ liftmart.add_seconds('assignments.assigned_at', -16 * 3600) }}
        and events.occurred_at < {{ liftmart.add_seconds('assignments.assigned_at', 16 * 3600) }}
)

select
    experiment_id,
    log_name,
    quarter_hours,
    count(*) as n_profiles,
    count(distinct hour_of_day) as n_hours_of_day
from lags
group by experiment_id, log_name, quarter_hours

{% endif %}
