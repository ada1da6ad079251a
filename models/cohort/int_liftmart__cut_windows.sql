{{ config(liftmart.storage('table')) }}

with firsts as (
    select experiment_id, log_name, is_date_only, stops_at, finishes_at, is_endless, min(outcome_anchor) as first_anchor
    from {{ ref('int_liftmart__anchors') }}
    where stops_at is not null or lasts_to_the_end
    group by experiment_id, log_name, is_date_only, stops_at, finishes_at, is_endless
)

-- These end at one time for everyone: as the metric asks, or because `stopped` came before any could close.
select experiment_id, window_name, finishes_at as cut_at, is_endless
from firsts
inner join {{ ref('int_liftmart__experiment_windows') }} using (experiment_id, log_name)
where is_outcome and (closes is null or {{ liftmart.bound_after('first_anchor', 'closes') }} > stops_at)
