{{ config(materialized='view', tags='liftmart_reads_sources') }}

{{ liftmart.select_distinct_events() }}
