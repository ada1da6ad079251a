{{ config(liftmart.storage('table', batched_by='profile')) }}

{% set cohort, columns = ref('int_liftmart__cohort'), liftmart.columns_so_far() | rejectattr('leaves') | list %}
{% set attributes, windows = liftmart.attributes_of(ref('int_liftmart__assignments')), liftmart.windows_of(columns) %}

-- depends_on: {{ ref('int_liftmart__activity') }}
select
    {% for column in columns %}
        {{ liftmart.measured_value(column, attributes, is_early=true) }} as {{ column.sql }},
    {% endfor %}
    cohort.experiment_id,
    cohort.profile_id
from {{ cohort }} as cohort
inner join {{ ref('int_liftmart__metrics_in_use') }} as uses on cohort.experiment_id = uses.experiment_id
inner join {{ ref('int_liftmart__unknown_windows') }} as unknown_windows
    on cohort.experiment_id = unknown_windows.experiment_id and cohort.profile_id = unknown_windows.profile_id
{% if windows %}
    -- The filter reaches the join to the events, so the profiles that are done cost nothing here.
    left join (select * from {{ ref('int_liftmart__activity') }} where may_be_open) as activity
        on cohort.liftmart_row = activity.liftmart_row
{% endif %}
where
    {{ liftmart.is_in_batch('unknown_windows.liftmart_bucket') }}
    and (false {% for window in windows %} or unknown_windows.{{ window.name }} = 'open' {% endfor %})
