{{ config(materialized='view') }}

-- What a run at as_of could have seen. An event with no time stays, for the guard to count.
select *
from {{ ref('stg_liftmart__events') }}
where
    (occurred_at is null or occurred_at <= {{ liftmart.as_of() }})
    and (ingested_at is null or ingested_at <= {{ liftmart.as_of() }})
