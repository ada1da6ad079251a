select
    {{ liftmart.cast('null', 'text') }} as log_name,
    {{ liftmart.cast('null', 'timestamp') }} as outage_from,
    {{ liftmart.cast('null', 'timestamp') }} as outage_until,
    false as is_masked
where false

{% for name, log in liftmart.setting('logs', {}).items() %}
    {% for outage in log.get('outages', []) %}
        union all
        select
            {{ liftmart.literal(name) }} as log_name,
            {{ liftmart.stated_time(outage.from) }} as outage_from,
            {{ liftmart.stated_time(outage.get('until', '9999-01-01')) }} as outage_until,
            {{ 'true' if outage.get('mask') else 'false' }} as is_masked
    {% endfor %}
{% endfor %}
