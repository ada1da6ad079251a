{{ config(liftmart.storage('view')) }}

{% set profiles, slots = ref('experiment_profiles'), liftmart.slots() %}
{% set baseline = liftmart.baseline_columns(profiles, ['covariates', 'segments', 'exposure']) %}
{% set carried, columns = liftmart.renamed(baseline), liftmart.numbered_columns() %}
{% set early = liftmart.columns_so_far() %}

-- The columns of experiment_profiles, as a row for each profile and each metric that its experiment lists.
with outcomes as (
    select
        analyses.*,
        {% for column in baseline %}
            profiles.{{ column.sql }} as {{ carried[loop.index0].sql }},
        {% endfor %}
        {% for slot in slots.covariates[:slots.n_pasts] %}
            {{ liftmart.cast(liftmart.choose('analyses.place_' ~ slot, columns | selectattr('is_past') | list), 'number') }}
                as past_{{ slot }},
        {% endfor %}
        {% for term in ['outcome', 'denominator'] %}
            {% set known = columns | selectattr('term', 'eq', term) | rejectattr('is_past') | list %}
            {% set open = early | selectattr('term', 'eq', term) | list %}
            {% set place = 'analyses.' ~ term ~ '_place' %}
            {{ liftmart.cast(liftmart.choose(place, known), 'number') }} as known_{{ term }},
            case when so_far.profile_id is not null then {{ liftmart.cast(liftmart.choose(place, open), 'number') }} end
                as early_{{ term }},
        {% endfor %}
        profiles.profile_id,
        profiles.variant,
        coalesce(profiles.triggered_at, profiles.assigned_at) as anchor
    from {{ profiles }} as profiles
    left join {{ ref('int_liftmart__profiles_so_far') }} as so_far
        on profiles.experiment_id = so_far.experiment_id and profiles.profile_id = so_far.profile_id
    inner join {{ ref('int_liftmart__analyses') }} as analyses on profiles.experiment_id = analyses.experiment_id
    where {{ liftmart.is_in_batch('analyses.liftmart_bucket') }}
),

-- This is joined only if some experiment has strata, phases or clusters.
layouts as (  -- noqa: ST03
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
        -- An outcome that is not yet known takes its value so far, which only the record so_far reads.
        coalesce(known_outcome, early_outcome) as outcome_value,
        coalesce(known_denominator, early_denominator) as denominator,
        *
    from outcomes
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
    known_outcome is not null as is_known,
    outcome_value,
    outcome_value - centre * coalesce(denominator, 1) as outcome,
    denominator,
    outcome_value = floor_value as is_at_floor,
    outcome_value = ceiling_value as is_at_ceiling,
    quantile_over,
    is_windowed,
    is_date_only,
    coalesce(cut_at, {{ liftmart.add_seconds('anchor', 'closes') }}) as closes_at
from picked
{% if liftmart.has_layouts() %}
    inner join layouts on picked.experiment_id = layouts.experiment_id and picked.profile_id = layouts.profile_id
{% endif %}
