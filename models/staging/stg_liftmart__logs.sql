select
    {{ liftmart.cast('null', 'text') }} as log_name,
    {{ liftmart.cast('null', 'timestamp') }} as complete_from,
    {{ liftmart.cast('null', 'timestamp') }} as complete_until,
    {{ liftmart.cast('null', 'integer') }} as lateness_seconds,
    {{ liftmart.cast('null', 'timestamp') }} as as_of
where false

{% for name, log in liftmart.setting('logs', {}).items() %}
    union all
    select
        {{ liftmart.literal(name) }} as log_name,
        {{ liftmart.stated_time(log.get('complete_from')) }} as complete_from,
        {{ liftmart.stated_time(log.get('complete_until')) }} as complete_until,
        {{ liftmart.seconds(log.lateness) if 'lateness' in log else 'null' }} as lateness_seconds,
        {{ liftmart.as_of() }} as as_of
{% endfor %}
