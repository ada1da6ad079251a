{{ config(liftmart.storage('state' if liftmart.setting('is_run') else 'source_view', tags='liftmart_on_demand')) }}

{% set cell = (['log_name'] + liftmart.group_columns()) | join(', ') %}

-- This takes in the experiments that are not rebuilt, since their variants moved the log too.
with entries as (
    select experiment_id, profile_id, min(variant) = min(control) as is_control, min(assigned_at) as assigned_at
    from {{ ref('int_liftmart__entries') }}
    inner join {{ ref('cfg_liftmart__experiments') }} using (experiment_id)
    group by experiment_id, profile_id
    having min(variant) = max(variant)
),

events as (
    select *, {{ liftmart.start_of_hour('occurred_at') }} as at_hour
    from ({{ liftmart.select_events() }}) as events
    where is_visible
)

select experiment_id, is_control, {{ cell }}, at_hour, count(*) as n
from events
inner join {{ liftmart.by_logged_id('entries') }} as entries on events.profile_id = entries.logged_id
where occurred_at >= assigned_at
group by experiment_id, is_control, {{ cell }}, at_hour

union all

{% if liftmart.has_switchbacks() %}
    -- A place's events of one hour are shared among its periods by the time that each took of it.
    {% set closes_at = liftmart.add_seconds('periods.assigned_at', 'period_seconds') %}
    {% set hour_ends_at = liftmart.add_seconds('at_hour', 3600) %}
    select
        experiment_id, is_control, {{ cell }}, at_hour,
        cast(round(sum(
            n * {{ liftmart.seconds_between('greatest(at_hour, periods.assigned_at)', 'least(' ~ hour_ends_at ~ ', ' ~ closes_at ~ ')') }} / 3600
        )) as bigint)
    from (
        select experiment_id, {{ liftmart.place_of('liftmart_entries') }} as place, variant = control as is_control, assigned_at, period_seconds
        from (
            select distinct experiment_id, {{ liftmart.place_of('liftmart_entries') }}, variant, assigned_at
            from {{ ref('int_liftmart__entries') }} as liftmart_entries
        ) as liftmart_entries
        inner join {{ ref('cfg_liftmart__experiments') }} using (experiment_id)
        where period_seconds is not null and variant is not null
    ) as periods
    inner join (select profile_id, {{ cell }}, at_hour, count(*) as n from events group by profile_id, {{ cell }}, at_hour) as hours
        on periods.place = hours.profile_id and hours.at_hour < {{ closes_at }} and periods.assigned_at < {{ hour_ends_at }}
    group by experiment_id, is_control, {{ cell }}, at_hour

    union all
{% endif %}

-- Rows with no log count the profiles that were assigned in each hour.
select experiment_id, is_control, {% for column in cell.split(', ') %}null, {% endfor %}at_hour, count(*)
from (select *, {{ liftmart.start_of_hour('assigned_at') }} as at_hour from entries) as timed
group by experiment_id, is_control, at_hour

{{ liftmart.union_unread_rows('int_liftmart__variant_volume', 'at_hour', 'experiment_id, is_control, ' ~ cell ~ ', at_hour, n') }}
