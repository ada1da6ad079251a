{{ config(liftmart.storage('step', tags='liftmart_selection_bias')) }}

{% set values = ref('int_liftmart__selection_values') %}

-- Each outcome has its own answerers, for whom the outcome is a term too. Place 0 is the constant 1.
with people as (
    select study, side, person, weight, outcome, place, term_value from {{ values }} where outcome is not null
    union all
    select study, side, person, weight, '', null, null from {{ values }} where side = 'population' and place = 1
),

terms as (
    select study, people.outcome, person, people.weight, auxiliaries.place, auxiliaries.label, auxiliaries.term_value
    from people
    inner join {{ values }} as auxiliaries using (study, side, person)
    -- Python refuses a study that has too many levels, so their pairs are never formed.
    where auxiliaries.outcome is null and study not in (
        select wide.study from {{ ref('int_liftmart__selection_columns') }} as wide where wide.n_levels > 100
    )

    union all
    select study, outcome, person, weight, place, null, term_value from people where place is not null
    union all
    select study, outcome, person, weight, 0, null, 1 from people
)

select
    study,
    outcome,
    one.place,
    one.label,
    other.place as other_place,
    other.label as other_label,
    count(*) as n,
    sum(one.weight * one.term_value * other.term_value) as product,
    sum(one.weight * one.weight * one.term_value * other.term_value) as squared_weight_product
from terms as one
inner join terms as other using (study, outcome, person)
where one.place >= other.place
group by study, outcome, one.place, one.label, other.place, other.label
