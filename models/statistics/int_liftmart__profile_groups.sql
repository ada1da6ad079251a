{{ config(liftmart.storage('table', batched_by='experiment')) }}

{% set observations, slots = ref('int_liftmart__observations'), liftmart.slots() %}
{% set keys %}
    {%- for slot in slots.covariates %}level_{{ slot }}, {% endfor %}
    {%- for slot in slots.segments %}segment_{{ slot }}, {% endfor -%}
    analysis_id, variant, stratum, phase, cluster_id, exposure, is_known, is_early, quantile_value, quantile_profile,
    other_experiment, other_variant, closes_on
{%- endset %}

-- Each profile's first variant in every experiment, whether or not this run builds it.
with others as (
    select experiment_id, profile_id, variant, assigned_at
    from {{ ref('int_liftmart__entries') }} as entries
    {{ liftmart.where_not_in(ref('int_liftmart__repeated_entries'), 'entries', 'liftmart_row') }}
    union all
    select experiment_id, profile_id, variant, assigned_at
    from {{ ref('int_liftmart__repeated_entries') }}
    where liftmart_rank = 1
),

observations as (
    select *, null as other_experiment, null as other_variant, {{ liftmart.local_date('closes_at') }} as closes_on
    from {{ observations }}

    union all

    -- A primary is taken again for each other experiment that a profile had entered before its window closed.
    select own.*, others.experiment_id, others.variant, null
    from {{ observations }} as own
    inner join others on own.profile_id = others.profile_id and own.experiment_id <> others.experiment_id
    where
        own.role = 'primary' and own.is_known and others.variant is not null
        and (
            not own.is_windowed
            or others.assigned_at < case when own.is_date_only then {{ liftmart.local_midnight('own.closes_at') }} else own.closes_at end
        )
),

-- The one pass over profiles. Those in a group agree on all that is not a number, so levels need no columns.
grouped as (
    select
        {{ keys }},
        {% for number in slots.numbers %}
            avg({{ number }}) as {{ number }},
        {% endfor %}
        {% set covariances = [] %}
        {% for row, column in liftmart.lower_triangle(slots.numbers) %}
            {% do covariances.append('coalesce(covar_pop(' ~ row ~ ', ' ~ column ~ '), 0)') %}
        {% endfor %}
        {{ liftmart.array_of(covariances) }} as covariances,
        count(*) as n,
        sum(outcome_value) as total,
        avg(outcome * outcome * outcome) as mean_cube,
        min(outcome) as lowest,
        max(outcome) as highest,
        count(case when outcome_value = 0 then 1 end) as n_zero,
        count(case when outcome_value = 1 then 1 end) as n_one,
        count(case when is_at_floor then 1 end) as n_at_floor,
        count(case when is_at_ceiling then 1 end) as n_at_ceiling
    from (
        select
            *,
            outcome is not null and not is_known as is_early,
            case when quantile_over = 'profiles' then outcome_value end as quantile_value,
            case when quantile_over = 'events' and outcome_value > 0 then profile_id end as quantile_profile
        from observations
    ) as keyed
    group by {{ keys }}
)

-- A group's number is unique within its analysis.
select *, {{ liftmart.row_order() }} as group_id
from grouped
