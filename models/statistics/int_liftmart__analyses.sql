{{ config(liftmart.storage('table')) }}

{% set slots = liftmart.slots() %}

with outcomes as (
    select
        own.experiment_id,
        own.metric,
        max(own.role) as role,
        count(case when own.term = 'denominator' then 1 end) > 0 as is_ratio,
        max(own.quantile_over) as quantile_over,
        -- When a metric stops being measured is known only if each of its parts has a window.
        count(own.window_name) = count(*) as is_windowed,
        coalesce(max(own.closes), 0) as closes,
        max(cuts.cut_at) as cut_at,
        count(case when spans.is_date_only then 1 end) = count(*) as is_date_only,
        max(case when own.term = 'outcome' then centres.place end) as outcome_place,
        max(case when own.term = 'denominator' then centres.place end) as denominator_place,
        max(case when own.term = 'outcome' then centres.mean end) as mean,
        max(case when own.term = 'denominator' then centres.mean end) as denominator_mean,
        max(case when own.term = 'outcome' then centres.lowest end) as floor_value,
        max(case when own.term = 'outcome' then centres.highest end) as ceiling_value,
        1 - max({{ liftmart.cast('centres.n_known', 'number') }} / centres.n_profiles) as unknown_share
    from {{ ref('int_liftmart__experiment_columns') }} as own
    inner join {{ ref('int_liftmart__centres') }} as centres
        on own.experiment_id = centres.experiment_id and own.column_name = centres.column_name
    left join {{ ref('int_liftmart__log_spans') }} as spans on own.log_name = spans.log_name
    left join {{ ref('int_liftmart__cut_windows') }} as cuts
        on own.experiment_id = cuts.experiment_id and own.window_name = cuts.window_name
    where own.role is not null and not own.is_past
    group by own.experiment_id, own.metric
),

slots as (
    select
        {% for slot in slots.covariates %}
            {% for column in ['covariate', 'attribute', 'place', 'centre', 'unknown_level'] %}
                max(case when list_name = 'covariates' and slot = {{ slot }} then {{ column }} end)
                    as {{ 'name' if column == 'covariate' else column }}_{{ slot }},
            {% endfor %}
        {% endfor %}
        {% for slot in slots.segments %}
            max(case when list_name = 'segments' and slot = {{ slot }} then attribute end) as segment_by_{{ slot }},
        {% endfor %}
        experiment_id as slots_experiment,
        metric as slots_metric
    from {{ ref('int_liftmart__covariates') }}
    group by experiment_id, metric
)

select
    outcomes.*,
    slots.*,
    quantile_over is not null as is_quantile,
    {{ liftmart.hash_of(['outcomes.experiment_id', 'outcomes.metric']) }} as analysis_id,
    coalesce(case when is_ratio then outcomes.mean / nullif(denominator_mean, 0) else outcomes.mean end, 0) as centre,
    {{ liftmart.bucket_of('outcomes.experiment_id') }} as liftmart_bucket,
    experiments.exposure as exposure_name,
    lower(experiments.exposure) as exposure_key,
    experiments.sums_clusters
from outcomes
inner join {{ ref('cfg_liftmart__experiments') }} as experiments on outcomes.experiment_id = experiments.experiment_id
left join slots on outcomes.experiment_id = slots.slots_experiment and outcomes.metric = slots.slots_metric
