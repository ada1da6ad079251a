{{ config(liftmart.storage('mart', tags='liftmart_logs')) }}
{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}

select log_name, outage_from, outage_until, is_masked, only_rows
from {{ ref('cfg_liftmart__outages') }}
{% endif %}
