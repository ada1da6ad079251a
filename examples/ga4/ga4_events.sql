{{ config(materialized='view') }}

-- One table a day. The range of suffixes limits what BigQuery bills, and leaves out events_intraday_*.
select
    user_pseudo_id as profile_id,
    timestamp_micros(event_timestamp) as occurred_at,
    _table_suffix as table_day,
    event_name,
    platform,
    ecommerce.purchase_revenue as revenue
from `my-project.analytics_123456789.events_*`
where _table_suffix between '20260101' and '20991231'
