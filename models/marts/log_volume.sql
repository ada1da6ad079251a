{% set volume = ref('int_liftmart__log_volume') %}

{% if liftmart.setting('logs') %}
    select
        log_name,
        occurred_hour,
        {{ liftmart.cast('sum(n_events)', 'integer') }} as n_events,
        min(first_event_at) as first_event_at
    from {{ volume }}
    group by log_name, occurred_hour
{% else %}
    {{ liftmart.no_rows({
        'log_name': 'text', 'occurred_hour': 'timestamp', 'n_events': 'integer', 'first_event_at': 'timestamp'
    }) }}
{% endif %}
