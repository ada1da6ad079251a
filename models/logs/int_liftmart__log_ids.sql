{{ config(tags='liftmart_kept') }}

select distinct
    log_name,
    profile_id
from (
    select
        log_name,
        profile_id
    from ({{ liftmart.select_logs(is_new=true) }}) as events
    {{ liftmart.union_earlier_rows('int_liftmart__log_ids') }}
) as ids
where profile_id is not null
