{{ config(post_hook='{{ liftmart.describe_profile_columns() }}') }}

{% set attributes = liftmart.attributes_of(ref('int_liftmart__cohort')) %}

with cohort as (
    select * from {{ ref('int_liftmart__cohort') }}
),

windows as (
    select * from {{ ref('int_liftmart__windows') }}
),

activity as (
    select * from {{ ref('int_liftmart__activity') }}
)

select
    cohort.experiment_id,
    cohort.profile_id,
    cohort.variant,
    cohort.assigned_at

    -- No events is zero where the window is complete. Any other window is unknown.
    {% for metric in liftmart.log_metrics() %}
        {% for measure in metric.measures %}
            , case
                when windows.{{ measure.window.status }} = 'complete'
                    then {{ liftmart.threshold(metric, 'coalesce(activity.' ~ measure.column ~ ', 0)') }}
            end as {{ measure.column }}
        {% endfor %}
    {% endfor %}

    {% for metric in liftmart.column_metrics() %}
        , case
            when not cohort.liftmart_is_after_stop
                then {{ liftmart.threshold(metric, 'cohort.' ~ liftmart.cohort_column(attributes, metric.column).sql) }}
        end as {{ liftmart.quoted(metric.name) }}
        {% if metric.get('pre_column') %}
            , {{ liftmart.threshold(metric, 'cohort.' ~ liftmart.cohort_column(attributes, metric.pre_column).sql) }}
                as {{ liftmart.quoted('pre_' ~ metric.name) }}
        {% endif %}
    {% endfor %}

    {% for attribute in attributes if liftmart.mart_name(attribute.name) %}
        , cohort.{{ attribute.sql }} as {{ liftmart.quoted(liftmart.mart_name(attribute.name)) }}
    {% endfor %}
from cohort
inner join windows
    on cohort.experiment_id = windows.experiment_id and cohort.profile_id = windows.profile_id
left join activity
    on cohort.experiment_id = activity.experiment_id and cohort.profile_id = activity.profile_id
