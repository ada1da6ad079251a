{{ config(liftmart.storage('step', tags='liftmart_selection_bias')) }}

{% set values = ref('int_liftmart__selection_values') %}

with answers as (
    select
        study,
        outcome,
        person,
        amount as answer,
        row_number() over (partition by study, outcome order by amount, person) as answer_rank,
        count(*) over (partition by study, outcome) as n_answers
    from {{ values }}
    where outcome is not null
)

select answers.study, answers.outcome, answer_rank, answer, place, label, term_value
from answers
inner join {{ values }} as auxiliaries on answers.study = auxiliaries.study and answers.person = auxiliaries.person
where
    auxiliaries.side = 'sample' and auxiliaries.outcome is null
    -- At most 100,000, spread evenly over the sorted answers.
    and floor(answer_rank * 1e5 / n_answers) > floor((answer_rank - 1) * 1e5 / n_answers)
