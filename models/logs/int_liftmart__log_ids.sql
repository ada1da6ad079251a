{{ config(tags='liftmart_kept') }}

select
    log_name,
    profile_id,
    {{ liftmart.cast('sum(n_rows)', 'integer') }} as n_rows,
    min(first_event_at) as first_event_at,
    max(last_event_at) as last_event_at
from (
    select
        log_name,
        profile_id,
        1 as n_rows,
        occurred_at as first_event_at,
        occurred_at as last_event_at
    from ({{ liftmart.select_logs(is_new=true) }}) as events
    {{ liftmart.union_earlier_rows('int_liftmart__log_ids') }}
) as ids
where profile_id is not null
group by log_name, profile_id
