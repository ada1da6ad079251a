{{ config(liftmart.storage('mart')) }}
{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}

with enrolled as (
    select
        experiment_id,
        liftmart_stratum as stratum,
        liftmart_phase as phase,
        liftmart_is_unit as is_unit,
        liftmart_n_rows as n_rows,
        liftmart_n_assigned_rows as n_assigned_rows,
        case when liftmart_status <> 'conflict' then variant end as variant,
        {{ liftmart.local_date('liftmart_unit_assigned_at') }} as assigned_on,
        liftmart_status as status
    from {{ ref('int_liftmart__enrolled') }}
)

select
    experiment_id,
    variant,
    stratum,
    phase,
    assigned_on,
    status,
    count(*) as n_profiles,
    count(case when is_unit then 1 end) as n_units,
    cast(sum(greatest(n_assigned_rows - 1, 0)) as bigint) as n_repeated_rows,
    cast(sum(n_rows - n_assigned_rows) as bigint) as n_unassigned_rows
from enrolled
group by experiment_id, variant, stratum, phase, assigned_on, status
{% endif %}
