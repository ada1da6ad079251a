{{ config(liftmart.storage('mart')) }}
{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}

with outages as (
    select distinct experiment_id, window_name, outage_from, outage_until, is_masked
    from {{ ref('int_liftmart__experiment_columns') }}
    inner join {{ ref('int_liftmart__input_outages') }} using (input_name)
),

touches as (
    select
        experiment_id,
        profile_id,
        window_name,
        is_masked,
        {{ liftmart.seconds_between('greatest(outage_from, window_from)', 'least(outage_until, window_until)') }}
        / {{ liftmart.seconds_between('window_from', 'window_until') }} as share_lost
    from {{ ref('int_liftmart__window_bounds') }}
    inner join outages using (experiment_id, window_name)
    where outage_from < window_until and outage_until > window_from and window_from < window_until
),

touched as (
    select
        experiment_id,
        profile_id,
        window_name,
        -- A mask may blank part of a window, but not most of it.
        count(case when not is_masked or share_lost > 0.5 then 1 end) > 0 as has_outage,
        count(case when is_masked then 1 end) > 0 as has_mask
    from touches
    group by experiment_id, profile_id, window_name
),

-- This is the one rule that decides whether no events means zero. A log's span never passes as_of.
judged as (
    select
        *,
        case
            when window_from >= window_until then case when is_growing then 'not_yet_complete' else 'opens_after_the_end' end
            when complete_until is null or window_until is null or window_until > complete_until then 'not_yet_complete'
            when window_until > stopped_at then 'crosses_stopped'
            when has_outage then 'outage'
            when window_from < complete_from and expired_from is not null then 'expired'
            when window_from < complete_from or complete_from is null then 'before_the_log'
        end as reason
    from {{ ref('int_liftmart__window_bounds') }}
    inner join {{ ref('int_liftmart__log_spans') }} using (log_name)
    inner join {{ ref('cfg_liftmart__experiments') }} using (experiment_id)
    left join touched using (experiment_id, profile_id, window_name)
)

select
    experiment_id,
    profile_id,
    variant,
    log_name,
    window_name,
    window_from,
    window_until,
    case when reason is null then 'complete' when reason = 'not_yet_complete' then 'immature' else 'log_gap' end as status,
    reason,
    coalesce(window_until > stopped_at or reason = 'opens_after_the_end', false) as is_cut_short,
    coalesce(has_mask, false) as is_masked,
    coalesce(case
        when reason in ('not_yet_complete', 'crosses_stopped')
            then
                is_outcome and not coalesce(has_outage, false)
                and window_from between complete_from and seen_until
                and window_from < {{ liftmart.earlier('window_until', 'stopped_at') }}
    end, false) as is_open
from judged
{% endif %}
