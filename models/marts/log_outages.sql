{{ config(liftmart.storage('mart', tags='liftmart_logs')) }}

select log_name, outage_from, outage_until, is_masked, only_rows
from {{ ref('cfg_liftmart__outages') }}
