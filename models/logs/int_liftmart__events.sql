{{ config(materialized='view') }}

{{ liftmart.select_distinct_events() }}
