{{ config(liftmart.storage('table')) }}

{% set columns = liftmart.metric_columns() | selectattr('is_measured') | selectattr('cap') | list %}
{% set attributes, kept = liftmart.attributes_of(ref('int_liftmart__assignments')), liftmart.keepable_columns(columns) %}
{% set quantiles, early, leaves = {}, {}, [] %}
{% for column in columns %}
    {% do quantiles.update({column.sql: (column.sql, column.cap | float)}) %}
    {% do leaves.extend(column.leaves or [column]) %}
{% endfor %}
{% for column in liftmart.columns_so_far() if column.cap %}
    {% do early.update({column.sql: ('abs(nullif(' ~ liftmart.uncapped_value(column) ~ ', 0))', column.cap | float)}) %}
{% endfor %}

with measured as (
    select
        {% for column in leaves | unique(case_sensitive=true, attribute='name') %}
            {{ liftmart.measured_value(column, attributes) }} as {{ column.sql }},
        {% endfor %}
        cohort.experiment_id
    from {{ ref('int_liftmart__cohort') }} as cohort
    inner join {{ ref('int_liftmart__metrics_in_use') }} as uses on cohort.experiment_id = uses.experiment_id
    left join {{ ref('int_liftmart__unknown_windows') }} as unknown_windows
        on cohort.experiment_id = unknown_windows.experiment_id and cohort.profile_id = unknown_windows.profile_id
    left join {{ ref('int_liftmart__activity') }} as activity on cohort.liftmart_row = activity.liftmart_row
    where {{ 'true' if columns else 'false' }}
),

-- Zeros are left out, or a rare outcome's cap would be 0.
liftmart_sizes as (
    select
        {% for column in columns %}
            case when uses.{{ column.metric_sql }} then abs(nullif({{ liftmart.uncapped_value(column) }}, 0)) end as {{ column.sql }},
        {% endfor %}
        measured.experiment_id
    from measured
    inner join {{ ref('int_liftmart__metrics_in_use') }} as uses on measured.experiment_id = uses.experiment_id
),

quantiles as (
    {{ liftmart.quantiles_by_experiment('liftmart_sizes', quantiles) }}
),

-- Until some window has closed, early results take a cap from the windows that are open.
early as (
    {{ liftmart.quantiles_by_experiment(ref('int_liftmart__open_values') ~ ' as measured', early) }}
)

-- Kept values were capped once, and the rest must share that cap.
select
    {% for column in columns %}
        coalesce(
            {% if column.name in kept | map(attribute='name') %}
                (
                    select nullif(max(abs(published.{{ column.sql }})), 0)
                    from {{ liftmart.published('experiment_profiles') }} as published
                    where published.experiment_id = quantiles.experiment_id and published.experiment_id in (
                        select kept.experiment_id from {{ ref('int_liftmart__kept_values') }} as kept
                        where kept.{{ column.sql }} is not null
                    )
                ),
            {% endif %}
            quantiles.{{ column.sql }},
            {{ 'early.' ~ column.sql if column.sql in early else 'null' }}
        ) as {{ column.sql }},
    {% endfor %}
    quantiles.experiment_id
from quantiles  -- depends_on: {{ ref('int_liftmart__kept_values') }}
left join early on quantiles.experiment_id = early.experiment_id  -- noqa: ST11
