{{ config(liftmart.storage('state')) }}

-- depends_on: {{ ref('int_liftmart__fingerprints') }}
with windows as (
    select
        profile_windows.*,
        windows.is_outcome,
        -- Windows that open in the same day, or hour, overlap, so their outer bounds stand for them all.
        case
            when windows.closes - windows.opens >= 86400 then {{ liftmart.cast('cast(window_from as date)', 'timestamp') }}
            else {{ liftmart.start_of_hour('window_from') }}
        end as opened_in
    from {{ ref('profile_windows') }} as profile_windows
    inner join {{ ref('int_liftmart__experiment_windows') }} as windows using (experiment_id, window_name)
    where not is_cut_short and coalesce(window_from < window_until, true)
)

select
    experiment_id,
    log_name,
    window_name,
    is_outcome,
    status,
    min(window_from) as window_from,
    max(window_until) as window_until
from windows
group by experiment_id, log_name, window_name, is_outcome, status, opened_in

union all

-- A trigger's log is in use for as long as someone has yet to reach it.
select
    experiment_id,
    log_name,
    '' as window_name,
    true as is_outcome,
    'complete' as status,
    min(assigned_at) as window_from,
    least(max(coalesce(triggered_at, triggers_until)), max(complete_until)) as window_until
from {{ ref('int_liftmart__enrolled') }}
inner join {{ ref('cfg_liftmart__experiments') }} using (experiment_id)
inner join {{ ref('int_liftmart__log_spans') }} on trigger_log = log_name
where assigned_at < complete_until
group by experiment_id, log_name

{% if liftmart.previous('int_liftmart__windows_in_use') %}
    union all

    -- The guard looks again at the windows of experiments that are not rebuilt.
    select experiment_id, log_name, window_name, is_outcome, status, window_from, window_until
    from {{ liftmart.previous('int_liftmart__windows_in_use') }}
    inner join {{ ref('int_liftmart__fingerprints') }} using (experiment_id)
    where is_reused
{% endif %}
