{{ config(liftmart.storage('view')) }}

with logs_read as (
    select
        experiment_id,
        log_name,
        min(opens) as first_opens,
        max(closes) as last_closes,
        count(closes) < count(*) as lasts_to_the_end
    from {{ ref('int_liftmart__experiment_windows') }}
    group by experiment_id, log_name
),

-- No event counts from `stopped` on. A log of dates can't split that day, so it loses all of it.
limits as (
    select
        experiment_id,
        log_name,
        first_opens,
        last_closes,
        lasts_to_the_end,
        {% for limit, time in {'stops_at': 'stopped_at', 'finishes_at': 'coalesce(stopped_at, ends_at, complete_until)'}.items() %}
            case when is_date_only then {{ liftmart.in_log_zone(liftmart.local_midnight, time) }} else {{ time }} end as {{ limit }},
        {% endfor %}
        coalesce(stopped_at, ends_at) is null as is_endless,
        -- Only a profile that is measured from this time on can have a window that is still open.
        min(case
            when lasts_to_the_end and coalesce(stopped_at, ends_at) > complete_until then {{ liftmart.timestamp_of('1970-01-01 00:00Z') }}
            else {{ liftmart.add_seconds(liftmart.earlier('complete_until', 'stopped_at'), '-last_closes - 7200') }}
        end) over (partition by experiment_id) as open_from
    from logs_read
    inner join {{ ref('cfg_liftmart__experiments') }} using (experiment_id)
    inner join {{ ref('int_liftmart__log_spans') }} using (log_name)
),

cohort as (
    select
        experiment_id,
        profile_id,
        variant,
        liftmart_row,
        liftmart_bucket,
        liftmart_stratum as stratum,
        liftmart_phase as phase,
        liftmart_cluster as cluster_id,
        {{ liftmart.place_of('liftmart_cohort') }} as period_place,
        first_exposed_at,
        coalesce(triggered_at, assigned_at) as measured_from
    from {{ ref('int_liftmart__cohort') }} as liftmart_cohort  -- noqa: AL05
)

-- Outcomes are measured from the trigger, if there is one, and pasts end at the first exposure.
-- Both are rounded down as the log would have written them, so an event just after is never in the past.
select
    experiment_id, profile_id, variant, stratum, phase, cluster_id, period_place, liftmart_row, liftmart_bucket,
    log_name, log_number, is_date_only,
    first_opens, last_closes, lasts_to_the_end, stops_at, finishes_at, is_endless,
    measured_from,
    coalesce(measured_from >= open_from, true) as may_be_open,
    {{ liftmart.on_log_clock('measured_from') }} as outcome_anchor,
    {{ liftmart.on_log_clock('first_exposed_at') }} as past_anchor
from cohort
inner join limits using (experiment_id)
inner join {{ ref('int_liftmart__log_spans') }} using (log_name)
