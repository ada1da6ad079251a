{{ config(liftmart.storage('view')) }}

with windows as (
    select experiment_id, log_name, window_name, opens, closes, is_outcome, cut_at, cuts.is_endless as is_growing
    from {{ ref('int_liftmart__experiment_windows') }}
    left join {{ ref('int_liftmart__cut_windows') }} as cuts using (experiment_id, window_name)
),

anchored as (
    select
        *,
        case when is_outcome then outcome_anchor else past_anchor end as anchor
    from {{ ref('int_liftmart__anchors') }}
    inner join windows using (experiment_id, log_name)
)

select
    experiment_id,
    profile_id,
    variant,
    log_name,
    window_name,
    is_outcome,
    is_growing,
    {{ liftmart.bound_after('anchor', 'opens') }} as window_from,
    coalesce(cut_at, {{ liftmart.bound_after('anchor', 'closes') }}) as window_until
from anchored
