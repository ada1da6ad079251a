{{ config(liftmart.storage('mart', tags='liftmart_logs')) }}
{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}

select
    log_name,
    occurred_hour,
    cast(sum(n_events) as bigint) as n_events,
    min(first_event_at) as first_event_at
from {{ ref('int_liftmart__log_volume') }}
group by log_name, occurred_hour
{% endif %}
