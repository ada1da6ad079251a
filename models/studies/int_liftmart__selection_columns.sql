{{ config(liftmart.storage('step', tags='liftmart_selection_bias')) }}

select
    study,
    place,
    min(centre) as centre,
    count(distinct label) as n_levels,
    count(case when is_category then 1 end) > 0 as is_category,
    count(case when amount not in (0, 1) then 1 end) = 0 as is_binary
from {{ ref('int_liftmart__selection_values') }}
group by study, place
