{{ config(liftmart.storage('step')) }}

{% set rows = [] %}
{% for name, log in liftmart.setting('logs', {}).items() %}
    {%- set number = loop.index %}
    {%- for outage in log.get('outages', []) %}
        {%- do rows.append([
            name, number, liftmart.stated_time(outage.from), liftmart.stated_time(outage.until or '9999-01-01 00:00Z'), outage.mask == true,
            liftmart.selector(name, outage.only).name if outage.only else none,
            tojson(outage.only) if outage.only is mapping and outage.only else outage.only or none,
        ]) %}
    {%- endfor %}
{%- endfor %}

{{ liftmart.select_rows({
    'log_name': 'text', 'log_number': 'integer', 'outage_from': 'timestamp', 'outage_until': 'timestamp', 'is_masked': 'boolean',
    'selector': 'text', 'only_rows': 'text',
}, rows) }}
