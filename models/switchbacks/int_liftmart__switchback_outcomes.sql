{{ config(liftmart.switchback_storage('step')) }}

{% set slots = liftmart.slots() %}

with periods as (
    select experiment_id, profile_id, {{ liftmart.place_of('liftmart_cohort') }} as place, assigned_at as starts_at
    from {{ ref('int_liftmart__cohort') }} as liftmart_cohort
    where {{ liftmart.place_of('liftmart_cohort') }} is not null
)

-- A period is already a sum over events. Its regression is on places and hours, whose moments would outnumber these rows.
select
    experiment_id,
    metric,
    variant,
    place,
    starts_at,
    {{ liftmart.local_date('closes_at') }} as closes_on,
    {% for slot in slots.covariates %}
        covariate_{{ slot }},
        level_{{ slot }},
    {% endfor %}
    {% for slot in slots.segments %}
        segment_{{ slot }},
    {% endfor %}
    is_known,
    outcome_value,
    outcome,
    denominator
from {{ ref('int_liftmart__observations') }}
inner join periods using (experiment_id, profile_id)
