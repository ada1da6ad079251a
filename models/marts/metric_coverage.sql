{% set attributes = liftmart.attributes_of(ref('int_liftmart__windows')) %}
{% set metrics = liftmart.setting('metrics', {}) %}
{% set column_metrics = liftmart.column_metrics() | map(attribute='name') | list %}
{% set kept_values, kept = ref('int_liftmart__kept_values'), liftmart.kept_columns() %}

with flagged as (
    select
        {% for window in liftmart.windows() if window.opens >= 0 %}
            {{ window.status }},
            coalesce({{ window.until }} > liftmart_stopped_at, false) as {{ window.status }}_cut,
            {{ liftmart.is_masked(window.log, window.from, window.until) }} as {{ window.status }}_mask,
        {% endfor %}
        {% for name in column_metrics %}
            {{ liftmart.cohort_column(attributes, metrics[name].column).sql }} is null as is_missing_{{ loop.index0 }},
        {% endfor %}
        {% for column in kept %}
            liftmart_kept_{{ column.number }} is not null as is_kept_{{ column.number }},
        {% endfor %}
        experiment_id,
        variant
    from {{ ref('int_liftmart__windows') }}
    {{ 'inner join ' ~ kept_values ~ ' using (liftmart_row)' if kept }}
),

-- Profiles are counted once, by their pattern of flags, and every metric reads the counts.
patterns as (
    {% set flags = ['experiment_id', 'variant'] %}
    {% for column in kept %}
        {% do flags.append('is_kept_' ~ column.number) %}
    {% endfor %}
    {% for window in liftmart.windows() if window.opens >= 0 %}
        {% do flags.extend([window.status, window.status ~ '_cut', window.status ~ '_mask']) %}
    {% endfor %}
    {% for name in column_metrics %}
        {% do flags.append('is_missing_' ~ loop.index0) %}
    {% endfor %}
    select
        {{ flags | join(', ') }},
        count(*) as n
    from flagged
    group by {{ flags | join(', ') }}
),

statuses as (
    {% for name in metrics %}
        {% set windows = liftmart.outcome_windows(name) %}
        {% set own = kept | selectattr('metric', 'eq', name) | list %}
        select
            experiment_id,
            variant,
            {{ liftmart.literal(name) }} as metric,
            case
                when false {% for column in own if not column.is_past %} or is_kept_{{ column.number }} {% endfor %}
                    then 'complete'
                {% for window in windows %}
                    when {{ window.status }} = 'immature' then 'immature'
                {% endfor %}
                {% for window in windows %}
                    when {{ window.status }} <> 'complete' then 'log_gap'
                {% endfor %}
                {% for part in liftmart.parts_of(name) if part in column_metrics %}
                    when is_missing_{{ column_metrics.index(part) }} then 'missing'
                {% endfor %}
                else 'complete'
            end as status,
            false {% for column in own %} or is_kept_{{ column.number }} {% endfor %} as is_kept,
            false {% for window in windows %} or {{ window.status }}_cut {% endfor %} as is_cut_short,
            false {% for window in windows %} or {{ window.status }}_mask {% endfor %} as is_masked,
            n
        from patterns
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
        'n_kept': 'is_kept',
    }.items() %}
        {{ liftmart.cast('sum(case when ' ~ condition ~ ' then n else 0 end)', 'integer') }}
            as {{ column }}{{ ',' if not loop.last }}
    {% endfor %}
from statuses
group by experiment_id, metric, variant
