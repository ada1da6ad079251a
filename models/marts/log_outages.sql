{{ liftmart.no_rows({
    'log_name': 'text', 'outage_from': 'timestamp', 'outage_until': 'timestamp', 'is_masked': 'boolean',
    'only_rows': 'text',
}) }}

{% for log in liftmart.setting('logs', {}) %}
    {% for outage in liftmart.outages_of(log) %}
        union all
        select
            {{ liftmart.literal(log) }} as log_name,
            {{ outage.from }} as outage_from,
            {{ outage.until }} as outage_until,
            {{ 'true' if outage.is_masked else 'false' }} as is_masked,
            {{ liftmart.literal(tojson(outage.only) if outage.only is mapping and outage.only else outage.only or none) }}
                as only_rows
    {% endfor %}
{% endfor %}
