{% set appended = liftmart.literals(liftmart.appended_logs()) %}
{% set keys %}
    select log_name, liftmart_key, occurred_at
    from ({{ liftmart.select_logs() }}) as events
    where liftmart_key is not null and {{ liftmart.is_visible() }}
{% endset %}
{% set others = ' and log_name not in (' ~ appended ~ ')' if liftmart.appended_logs() else '' %}

select
    liftmart_key,
    {{ liftmart.stated_time(none) }} as first_event_at
from ({{ liftmart.repeated_keys(keys ~ others) }}) as repeated

{% if liftmart.appended_logs() %}
    union all

    -- Where a log only gained files, any new repeat has a copy in them.
    select
        liftmart_key,
        min(occurred_at) as first_event_at
    from ({{ keys }}) as keyed
    where
        log_name in ({{ appended }})
        and liftmart_key in (
            select new_events.liftmart_key from ({{ liftmart.select_logs(is_new=true) }}) as new_events
            where new_events.log_name in ({{ appended }})
        )
    group by liftmart_key
    having count(*) > 1
{% endif %}
