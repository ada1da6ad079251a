{{ config(liftmart.storage('view')) }}

select *
from {{ ref('int_liftmart__enrolled') }}
where liftmart_status = 'analysed'
