{{ config(liftmart.storage(
    'mart', batched_by='profile', persist_docs={'relation': true}, post_hook='{{ liftmart.describe_profile_columns() }}'
)) }}
{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}

{% set cohort, assignments, columns = ref('int_liftmart__cohort'), ref('int_liftmart__assignments'), liftmart.metric_columns() %}
{% set attributes, kept = liftmart.attributes_of(assignments), liftmart.keepable_columns(columns) | map(attribute='name') | list %}
{% set shown = liftmart.mart_attributes(assignments, columns) %}

-- No events is zero where a window is complete. Any other window is unknown.
with measured as (
    select
        {% for column in columns if not column.leaves %}
            {% if column.is_attribute %}
                {{ liftmart.attribute_of(column, attributes) }}
            {% elif not column.is_measured %}
                {{ liftmart.cast('null', column.kind) }}
            {% else %}
                {{ liftmart.measured_value(column, attributes) }}
            {% endif %}
                as {{ column.sql }},
        {% endfor %}
        {% for attribute in shown %}
            cohort.{{ attribute.sql }} as {{ attribute.mart_sql }},
        {% endfor %}
        cohort.experiment_id,
        cohort.profile_id,
        cohort.variant,
        cohort.assigned_at,
        cohort.triggered_at,
        cohort.first_exposed_at,
        cohort.liftmart_row
    from {{ cohort }} as cohort
    inner join {{ ref('int_liftmart__metrics_in_use') }} as uses on cohort.experiment_id = uses.experiment_id
    -- Every analysed profile keeps its row, whether or not it has any events.
    left join {{ ref('int_liftmart__activity') }} as activity on cohort.liftmart_row = activity.liftmart_row
    left join {{ ref('int_liftmart__unknown_windows') }} as unknown_windows
        on
            cohort.experiment_id = unknown_windows.experiment_id
            and cohort.profile_id = unknown_windows.profile_id
            and {{ liftmart.is_in_batch('unknown_windows.liftmart_bucket') }}
    where {{ liftmart.is_in_batch('cohort.liftmart_bucket') }}
)

-- Caps, formulas and ratios come last. Where the log has expired, the value that was published stands.
select
    measured.experiment_id,
    measured.profile_id,
    measured.variant,
    measured.assigned_at,
    measured.triggered_at,
    measured.first_exposed_at
    {% for column in columns %}
        {% set value = liftmart.final_value(column) %}
        , {{ liftmart.cast('coalesce(kept.' ~ column.sql ~ ', ' ~ value ~ ')' if column.name in kept else value, column.kind) }}
            as {{ column.sql }}
    {% endfor %}
    {% for attribute in shown %}
        , measured.{{ attribute.mart_sql }}
    {% endfor %}
from measured
inner join {{ ref('int_liftmart__metrics_in_use') }} as uses on measured.experiment_id = uses.experiment_id
left join {{ ref('int_liftmart__caps') }} as caps on measured.experiment_id = caps.experiment_id
left join {{ ref('int_liftmart__kept_values') }} as kept
    on measured.liftmart_row = kept.liftmart_row and {{ liftmart.is_in_batch('kept.liftmart_bucket') }}
{% endif %}
