{{ config(liftmart.storage('step')) }}

{% set slots = liftmart.slots() %}

with analyses as (
    select * from {{ ref('int_liftmart__analyses') }}
),

-- Slot 0 counts a unit's profiles, and slot -1 is the constant 1. Only sums over clusters need those two.
slots as (
    select analysis_id, slot, covariate
    from analyses
    inner join {{ ref('int_liftmart__covariates') }} using (experiment_id, metric)
    where list_name = 'covariates'

    union all

    select analysis_id, slot, ''
    from analyses
    cross join ({{ liftmart.select_rows({'slot': 'integer'}, [[0], [-1]]) }}) as extra
    where sums_clusters
),

-- How many of a unit's profiles have each level. A level that none has gets no row.
counts as (
    select cell_id, unit_key, slot, covariate, label, sum(n) as n
    from (
        select
            cell_id,
            unit_key,
            slot,
            covariate,
            n,
            case slot
                {% for slot in slots.covariates %}
                    when {{ slot }} then level_{{ slot }}
                {% endfor %}
                else ''
            end as label
        from {{ ref('int_liftmart__slices') }}
        inner join slots using (analysis_id)
    ) as labelled
    where label is not null
    group by cell_id, unit_key, slot, covariate, label
),

amounts as (
    select
        *,
        case when slot = -1 then 1 when is_sum then n else {{ liftmart.cast('n', 'number') }} / n_profiles end as amount
    from counts
    inner join {{ ref('int_liftmart__cell_units') }} using (cell_id, unit_key)
),

-- Each level with itself and the numbers, and then with each other level that shares a unit with it.
sums as (
    select
        analysis_id, record, variant, stratum, phase, slice_by, slice,
        slot, covariate, label, slot as other_slot, label as other_label,
        sum(n_units * amount) / min(cell_units) as mean,
        sum(weight * amount) as weighted_sum,
        sum(weight * amount * amount) as weighted_product,
        {% set products = [] %}
        {% for term in slots.terms %}
            {% do products.append('sum(weight * amount * (' ~ term ~ ' - mean_' ~ term ~ '))') %}
        {% endfor %}
        {{ liftmart.compact_array(products) }} as with_numbers
    from amounts
    group by analysis_id, record, variant, stratum, phase, slice_by, slice, slot, covariate, label

    union all

    select
        analysis_id, record, variant, stratum, phase, slice_by, slice,
        one.slot, one.covariate, one.label, other.slot, other.label,
        null, null, sum(weight * one.amount * other.amount), null
    from amounts as one
    inner join (select cell_id, unit_key, slot, label, amount from amounts) as other
        on one.cell_id = other.cell_id and one.unit_key = other.unit_key
    where one.slot > other.slot or (one.slot = other.slot and one.label > other.label)
    group by
        analysis_id, record, variant, stratum, phase, slice_by, slice,
        one.slot, one.covariate, one.label, other.slot, other.label
)

select analyses.experiment_id, analyses.metric, sums.*
from sums
inner join analyses on sums.analysis_id = analyses.analysis_id
