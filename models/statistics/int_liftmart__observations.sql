{{ config(liftmart.storage('view')) }}

{% set profiles, slots = ref('experiment_profiles'), liftmart.slots() %}
{% set analyses = ref('int_liftmart__analyses') %}
{% set baseline = liftmart.baseline_columns(profiles, ['covariates', 'segments', 'exposure']) %}
{% set carried = liftmart.renamed(baseline) %}

-- The columns of experiment_profiles, as a row for each profile and each metric that its experiment lists.
with outcomes as (
    {% for metric, own in liftmart.outcome_columns().items() %}
        {{ 'union all' if not loop.first }}
        select
            {% for name, sql in own.items() %}
                {{ sql }} as {{ name }},
            {% endfor %}
            {% for column in baseline %}
                {{ column.sql }} as {{ carried[loop.index0].sql }},
            {% endfor %}
            liftmart_analysis_id as analysis_id,
            profile_id,
            variant,
            coalesce(triggered_at, assigned_at) as anchor
        from {{ profiles }}
        inner join (
            select experiment_id, analysis_id as liftmart_analysis_id from {{ analyses }}
            where metric = {{ liftmart.literal(metric) }}
        ) as listed using (experiment_id)
    {% endfor %}
),

layouts as (
    select experiment_id, profile_id, liftmart_stratum, liftmart_phase, liftmart_cluster
    from {{ ref('int_liftmart__cohort') }}
),

picked as (
    select
        {% for slot in slots.covariates %}
            {% if slot <= slots.n_pasts %}
                past_{{ slot }} as number_{{ slot }},
                {{ liftmart.literal(none) }} as label_{{ slot }},
            {% else %}
                {{ liftmart.pick('attribute_' ~ slot, carried, 'number') }} as number_{{ slot }},
                case when centre_{{ slot }} is null then {{ liftmart.pick('attribute_' ~ slot, carried) }} end as label_{{ slot }},
            {% endif %}
        {% endfor %}
        *
    from outcomes
    inner join {{ analyses }} using (analysis_id)
)

select
    picked.analysis_id,
    picked.experiment_id,
    picked.metric,
    picked.role,
    picked.profile_id,
    picked.variant,
    {% if liftmart.has_layouts() %}
        layouts.liftmart_stratum as stratum,
        layouts.liftmart_phase as phase,
        layouts.liftmart_cluster as cluster_id,
    {% else %}
        {{ liftmart.cast("''", 'text') }} as stratum,
        cast(0 as bigint) as phase,
        {{ liftmart.literal(none) }} as cluster_id,
    {% endif %}
    -- A number is taken about its mean, which an unknown one takes. A category has a level instead.
    {% for slot in slots.covariates %}
        coalesce(number_{{ slot }}, centre_{{ slot }}) - centre_{{ slot }} as covariate_{{ slot }},
        case
            when centre_{{ slot }} is null then coalesce(nullif(label_{{ slot }}, ''), unknown_level_{{ slot }})
            when number_{{ slot }} is null then unknown_level_{{ slot }}
        end as level_{{ slot }},
    {% endfor %}
    {% for slot in slots.segments %}
        coalesce({{ liftmart.pick('segment_by_' ~ slot, carried) }}, '(unknown)') as segment_{{ slot }},
    {% endfor %}
    {{ liftmart.pick('exposure_key', carried, 'number') }} as exposure,
    outcome_value,
    outcome_value - centre * coalesce(denominator, 1) as outcome,
    denominator,
    outcome_value = floor_value as is_at_floor,
    outcome_value = ceiling_value as is_at_ceiling,
    is_quantile,
    is_windowed,
    is_date_only,
    {{ liftmart.add_seconds('anchor', 'closes') }} as closes_at
from picked
{% if liftmart.has_layouts() %}
    inner join layouts on picked.experiment_id = layouts.experiment_id and picked.profile_id = layouts.profile_id
{% endif %}
