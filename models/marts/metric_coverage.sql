{% set attributes = liftmart.attributes_of(ref('int_liftmart__cohort')) %}
{% set metrics = liftmart.setting('metrics', {}) %}
-- depends_on: {{ ref('stg_liftmart__outages') }}

with profiles as (
    select
        windows.*,
        {% for metric in liftmart.column_metrics() %}
            cohort.{{ liftmart.cohort_column(attributes, metric.column).sql }} is null
                as {{ liftmart.quoted(metric.name ~ '__is_missing') }},
        {% endfor %}
        cohort.liftmart_is_after_stop as is_after_stop
    from {{ ref('int_liftmart__cohort') }} as cohort
    inner join {{ ref('int_liftmart__windows') }} as windows
        on cohort.experiment_id = windows.experiment_id and cohort.profile_id = windows.profile_id
),

statuses as (
    {% for name in metrics %}
        {% set windows = liftmart.outcome_windows(name) %}
        select
            experiment_id,
            variant,
            {{ liftmart.literal(name) }} as metric,
            case
                {% for status in ['immature', 'log_gap'] %}
                    {% for window in windows %}
                        when {{ window.status }} = '{{ status }}' then '{{ status }}'
                    {% endfor %}
                {% endfor %}
                when is_after_stop then 'log_gap'
                {% for part in liftmart.parts_of(name) if metrics[part].get('column') %}
                    when {{ liftmart.quoted(part ~ '__is_missing') }} then 'missing'
                {% endfor %}
                else 'complete'
            end as status,
            is_after_stop
            {% for window in windows %} or coalesce({{ window.until }} > stopped_at, false) {% endfor %}
                as is_cut_short,
            false
            {% for window in windows %}
                or {{ liftmart.is_masked(liftmart.literal(window.log), window.from, window.until) }}
            {% endfor %}
                as is_masked,
            count(*) as n
        from profiles
        group by 1, 2, 3, 4, 5, 6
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
        'n_masked': "status = 'complete' and is_masked",
    }.items() %}
        {{ liftmart.cast('sum(case when ' ~ condition ~ ' then n else 0 end)', 'integer') }}
            as {{ column }}{{ ',' if not loop.last }}
    {% endfor %}
from statuses
group by experiment_id, metric, variant
