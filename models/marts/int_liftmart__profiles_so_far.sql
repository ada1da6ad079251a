{{ config(liftmart.storage('view')) }}

select
    {% for column in liftmart.columns_so_far() %}
        {{ liftmart.final_value(column) }} as {{ column.sql }},
    {% endfor %}
    measured.experiment_id,
    measured.profile_id
from {{ ref('int_liftmart__open_values') }} as measured
inner join {{ ref('int_liftmart__metrics_in_use') }} as uses on measured.experiment_id = uses.experiment_id
left join {{ ref('int_liftmart__caps') }} as caps on measured.experiment_id = caps.experiment_id
