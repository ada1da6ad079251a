{{ config(liftmart.storage('step')) }}

select distinct
    experiment_id,
    window_name,
    log_name,
    opens,
    closes,
    not is_past as is_outcome
from {{ ref('int_liftmart__experiment_columns') }}
where window_name is not null
