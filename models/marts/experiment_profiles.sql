{{ config(post_hook='{{ liftmart.describe_profile_columns() }}') }}

{% set attributes = liftmart.attributes_of(ref('int_liftmart__windows')) %}
{% set columns = liftmart.metric_columns() %}
{% set kept_values = ref('int_liftmart__kept_values') %}
{% set kept = liftmart.kept_columns() | map(attribute='number') | list %}
{% set caps = {} %}
{% for column in columns if column.cap %}
    {# Zeros are left out, or a rare outcome's cap would be 0. #}
    {% do caps.update({'liftmart_cap_' ~ column.number: ('abs(nullif(' ~ column.sql ~ ', 0))', column.cap | float)}) %}
{% endfor %}

-- The analysed profiles, each with the bounds and the status of its windows.
with cohort as (
    select * from {{ ref('int_liftmart__windows') }}
),

activity as (
    select * from {{ ref('int_liftmart__activity') }}
),

measured as (
    select
        cohort.experiment_id,
        cohort.profile_id,
        cohort.variant,
        cohort.assigned_at,
        cohort.triggered_at,
        cohort.first_exposed_at,
        cohort.liftmart_row

        -- No events is zero where the window is complete. Any other window is unknown.
        {% for metric in liftmart.log_metrics() %}
            {% for measure in metric.measures %}
                , case
                    when cohort.{{ measure.window.status }} = 'complete'
                        then {{ liftmart.threshold(metric, 'coalesce(activity.' ~ measure.column ~ ', 0)') }}
                end as {{ measure.column }}
            {% endfor %}
        {% endfor %}

        {% for metric in liftmart.column_metrics() %}
            {% set outcome = liftmart.cohort_column(attributes, metric.column) %}
            , {{ liftmart.threshold(metric, 'cohort.' ~ outcome.sql) }} as {{ liftmart.quoted(metric.name) }}
            {% if metric.get('pre_column') %}
                {% set past = liftmart.cohort_column(attributes, metric.pre_column) %}
                , {{ liftmart.threshold(metric, 'cohort.' ~ past.sql) }} as {{ liftmart.quoted('pre_' ~ metric.name) }}
            {% endif %}
        {% endfor %}

        {% for attribute in attributes if liftmart.mart_name(attribute.name) %}
            , cohort.{{ attribute.sql }} as {{ liftmart.quoted(liftmart.mart_name(attribute.name)) }}
        {% endfor %}
    from cohort
    left join activity on cohort.liftmart_row = activity.liftmart_row
)

{% if caps %}
, caps as ({{ liftmart.quantiles_by_experiment('measured', caps) }})
{% endif %}

select
    experiment_id,
    profile_id,
    variant,
    assigned_at
    {{ ', triggered_at' if liftmart.triggers() }}
    {{ ', first_exposed_at' if liftmart.has_earlier_exposures() }}
    {% for column in columns %}
        {% set cap = 'liftmart_cap_' ~ column.number %}
        {% if column.number in kept %}
            {% set cap = 'coalesce(kept.liftmart_kept_cap_' ~ column.number ~ ', ' ~ cap ~ ')' %}
        {% endif %}
        {% set value = liftmart.capped(column.sql, cap) if column.cap else column.sql %}
        {% if column.number in kept %}
            -- Where the log has expired, the published value stands.
            , coalesce(kept.liftmart_kept_{{ column.number }}, {{ value }}) as {{ column.name }}
        {% else %}
            , {{ value }} as {{ column.name }}
        {% endif %}
    {% endfor %}
    {% for attribute in attributes if liftmart.mart_name(attribute.name) %}
        , {{ liftmart.quoted(liftmart.mart_name(attribute.name)) }}
    {% endfor %}
from measured
{{ 'inner join caps using (experiment_id)' if caps }}
{{ 'inner join ' ~ kept_values ~ ' as kept using (liftmart_row)' if kept }}
