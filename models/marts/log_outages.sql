select
    log_name,
    outage_from,
    outage_until,
    is_masked
from {{ ref('stg_liftmart__outages') }}
