{{ config(enabled=not liftmart.is_idle()) }}

with sides as (
    select
        experiment_id,
        variant,
        1 as balance
    from {{ ref('int_liftmart__cohort') }}

    union all

    select
        experiment_id,
        variant,
        -1 as balance
    from {{ ref('experiment_profiles') }}
)

select
    experiment_id,
    variant
from sides
group by experiment_id, variant
having sum(balance) <> 0
