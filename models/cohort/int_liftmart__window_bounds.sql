{{ config(liftmart.storage('view')) }}

with anchored as (
    select
        *,
        case when is_outcome then outcome_anchor else past_anchor end as anchor
    from {{ ref('int_liftmart__anchors') }}
    inner join {{ ref('int_liftmart__experiment_windows') }} using (experiment_id, log_name)
)

-- Against a log of dates, windows count calendar days. Going by noon keeps a clock change out of that.
select
    experiment_id,
    profile_id,
    variant,
    log_name,
    window_name,
    {% for bound, offset in {'window_from': 'opens', 'window_until': 'closes'}.items() %}
        case
            when is_date_only
                then {{ liftmart.in_log_zone(liftmart.local_midnight, liftmart.add_seconds('anchor', offset ~ ' + 43200')) }}
            else {{ liftmart.add_seconds('anchor', offset) }}
        end as {{ bound }}{{ ',' if not loop.last }}
    {% endfor %}
from anchored
