{{ config(materialized='view') }}

select *
from {{ ref('int_liftmart__enrolled') }}
where liftmart_status = 'analysed'
