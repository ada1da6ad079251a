{{ config(liftmart.storage('step', batched_by='profile')) }}

{% set columns = liftmart.keepable_columns(liftmart.metric_columns()) %}

with keeps as (
    select
        {% for column in columns %}
            count(case when own.column_name = {{ liftmart.literal(column.name) }} and own.keeps_values then 1 end) > 0
                as {{ column.sql }},
        {% endfor %}
        own.experiment_id
    from {{ ref('int_liftmart__experiment_columns') }} as own
    group by own.experiment_id
)

-- A published value stands where its window has expired, unless its definition or its assignment has moved.
select
    {% for column in columns %}
        case
            when keeps.{{ column.sql }} and 'expired' in (unknown_windows.{{ column.windows | join(', unknown_windows.') }})
                then published.{{ column.sql }}
        end as {{ column.sql }},
    {% endfor %}
    cohort.experiment_id,
    cohort.variant,
    cohort.liftmart_row,
    cohort.liftmart_bucket
from {{ ref('int_liftmart__cohort') }} as cohort
inner join keeps on cohort.experiment_id = keeps.experiment_id
inner join {{ ref('int_liftmart__unknown_windows') }} as unknown_windows
    on cohort.experiment_id = unknown_windows.experiment_id and cohort.profile_id = unknown_windows.profile_id
{% if columns %}
    inner join {{ liftmart.published('experiment_profiles') }} as published
        on
            cohort.experiment_id = published.experiment_id
            and cohort.profile_id = published.profile_id
            and cohort.assigned_at = published.assigned_at
{% endif %}
where {{ liftmart.is_in_batch('cohort.liftmart_bucket') if columns else 'false' }}
