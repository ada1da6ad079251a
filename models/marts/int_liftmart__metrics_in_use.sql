{{ config(liftmart.storage('step')) }}

select
    {% for column in liftmart.metric_columns() | selectattr('is_measured') | unique(case_sensitive=true, attribute='metric') %}
        count(case when own.metric = {{ liftmart.literal(column.metric) }} then 1 end) > 0 as {{ column.metric_sql }},
    {% endfor %}
    own.experiment_id
from {{ ref('int_liftmart__experiment_columns') }} as own
group by own.experiment_id
