{{ config(liftmart.storage('table')) }}

{% set metrics, parts = liftmart.setting('metrics', {}), [] %}
{% for name in metrics %}
    {% for part in liftmart.parts_of(metrics[name]) recursive %}
        {% do parts.append([name, part]) %}{{ loop(liftmart.parts_of(metrics[part])) }}
    {% endfor %}
{% endfor %}

with entries as (
    select * from {{ ref('cfg_liftmart__experiment_entries') }}
),

metric_columns as (
    select * from {{ ref('cfg_liftmart__metric_columns') }}
),

-- All that each formula and ratio is made of.
parts as (
    {{ liftmart.select_rows({'metric': 'text', 'part': 'text'}, parts) }}
),

named as (
    select experiment_id, entry as metric, nullif(list_name, 'also_measure') as role
    from entries
    where list_name in ('primary', 'secondary', 'guardrails', 'also_measure')

    union all

    select experiment_id, exposure as metric, null as role
    from {{ ref('cfg_liftmart__experiments') }}

    union all

    -- A covariate or a segment may be another metric's past, and a study may read any column.
    select entries.experiment_id, metric_columns.metric, null as role
    from entries
    inner join metric_columns on lower(entries.entry) = lower(metric_columns.column_name)
    where
        entries.list_name = 'also_measure'
        or (entries.list_name in ('covariates', 'segments') and entries.entry = metric_columns.column_name and metric_columns.is_past)
),

measured as (
    select experiment_id, metric, max(role) as role
    from (
        select * from named
        union all
        select named.experiment_id, parts.part as metric, null as role
        from named
        inner join parts on named.metric = parts.metric
    ) as with_parts
    group by experiment_id, metric
)

-- In a switchback, every window is the period less the washout. A period has no past, since that was treated too.
select
    measured.experiment_id,
    measured.role,
    own.column_name, own.metric, own.term, own.is_past, own.pasts_of, own.stretch, own.quantile_over,
    own.footing, own.basis, own.is_undated, own.log_name, own.input_name, own.window_name,
    case when own.window_name is not null then coalesce(experiments.washout_seconds, own.opens) end as opens,
    case when own.window_name is not null then coalesce(experiments.period_seconds, own.closes) end as closes,
    changed.entry is null as keeps_values
from measured
inner join metric_columns as own on measured.metric = own.metric
inner join {{ ref('cfg_liftmart__experiments') }} as experiments on measured.experiment_id = experiments.experiment_id
left join entries as changed
    on
        measured.experiment_id = changed.experiment_id
        and changed.list_name = 'changed_inputs'
        and changed.entry = 'metrics.' || measured.metric
where experiments.period_seconds is null or own.window_name is null or not own.is_past
