{{ config(liftmart.storage('step')) }}

{% set rows = [] %}
{% for name, log in liftmart.setting('logs', {}).items() %}
    {%- do rows.append([
        name, loop.index, liftmart.stated_time(log.complete_from), liftmart.stated_time(log.complete_until),
        liftmart.seconds(log.lateness) if 'lateness' in log else none,
    ]) %}
{%- endfor %}

{{ liftmart.select_rows({
    'log_name': 'text', 'log_number': 'integer', 'complete_from': 'timestamp', 'complete_until': 'timestamp', 'lateness_seconds': 'integer',
}, rows) }}
