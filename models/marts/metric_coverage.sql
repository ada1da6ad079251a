{% set attributes = liftmart.attributes_of(ref('int_liftmart__cohort')) %}
{% set windows = ref('int_liftmart__windows') %}

with statuses as (
    {% for metric in liftmart.log_metrics() %}
        {% set window = metric.measures[0].window %}
        select
            experiment_id,
            variant,
            {{ liftmart.literal(metric.name) }} as metric,
            {{ window.status }} as status,
            coalesce({{ window.until }} > stopped_at, false) as is_cut_short,
            count(*) as n
        from {{ windows }}
        group by 1, 2, 3, 4, 5
        {{ 'union all' if not loop.last or liftmart.column_metrics() }}
    {% endfor %}

    {% for metric in liftmart.column_metrics() %}
        select
            experiment_id,
            variant,
            {{ liftmart.literal(metric.name) }} as metric,
            case
                when liftmart_is_after_stop then 'log_gap'
                when {{ liftmart.cohort_column(attributes, metric.column).sql }} is null then 'missing'
                else 'complete'
            end as status,
            liftmart_is_after_stop as is_cut_short,
            count(*) as n
        from {{ ref('int_liftmart__cohort') }}
        group by 1, 2, 3, 4, 5
        {{ 'union all' if not loop.last }}
    {% endfor %}
)

select
    experiment_id,
    metric,
    variant,
    {% for column, condition in {
        'n_assigned': 'true',
        'n_complete': "status = 'complete'",
        'n_immature': "status = 'immature'",
        'n_log_gap': "status = 'log_gap'",
        'n_missing': "status = 'missing'",
        'n_cut_short': 'is_cut_short',
        'n_waiting': "status = 'immature' and not is_cut_short",
    }.items() %}
        {{ liftmart.cast('sum(case when ' ~ condition ~ ' then n else 0 end)', 'integer') }}
            as {{ column }}{{ ',' if not loop.last }}
    {% endfor %}
from statuses
group by experiment_id, metric, variant
