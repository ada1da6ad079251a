{{ config(liftmart.storage('source_view', tags='liftmart_impacts')) }}

{{ liftmart.select_distinct_events() }}
