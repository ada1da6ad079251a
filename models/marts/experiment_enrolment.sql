with assignments as (
    select
        experiment_id,
        liftmart_n_rows,
        liftmart_n_assigned_rows,
        case when liftmart_status <> 'conflict' then variant end as variant,
        {{ liftmart.cast(liftmart.local_day('assigned_at'), 'date') }} as assigned_on,
        case
            when liftmart_status = 'analysed' and liftmart_is_after_stop then 'after_stop'
            else liftmart_status
        end as status
    from {{ ref('int_liftmart__assignments') }}
)

select
    experiment_id,
    variant,
    assigned_on,
    status,
    count(*) as n_profiles,
    {{ liftmart.cast('sum(greatest(liftmart_n_assigned_rows - 1, 0))', 'integer') }} as n_repeated_rows,
    {{ liftmart.cast('sum(liftmart_n_rows - liftmart_n_assigned_rows)', 'integer') }} as n_unassigned_rows
from assignments
group by experiment_id, variant, assigned_on, status
