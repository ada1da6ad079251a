{{ config(materialized='view') }}

select *
from {{ ref('int_liftmart__assignments') }}
where liftmart_status = 'analysed'
