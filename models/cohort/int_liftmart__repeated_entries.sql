{{ config(liftmart.storage('table')) }}

{% set key = liftmart.hash_of(['experiment_id', 'profile_id']) %}

-- Most profiles have one row, so only those whose key repeats are ranked.
select
    *,
    min(variant) over (partition by experiment_id, profile_id)
    <> max(variant) over (partition by experiment_id, profile_id)
    {% if liftmart.has_switchbacks() %}
        or count(case when liftmart_is_interrupted then 1 end) over (partition by experiment_id, profile_id) > 0
    {% endif %}
        as liftmart_in_conflict,
    count(variant) over (partition by experiment_id, profile_id) as liftmart_n_assigned_rows,
    count(*) over (partition by experiment_id, profile_id) as liftmart_n_rows,
    row_number() over (
        partition by experiment_id, profile_id order by variant is null, assigned_at nulls last, liftmart_row
    ) as liftmart_rank
from {{ ref('int_liftmart__entries') }} as entries
where {{ liftmart.hash_of(['experiment_id', liftmart.source_id('entries')]) }} in (
    {{ liftmart.repeated_keys('select ' ~ key ~ ' as entry_key from ' ~ ref('stg_liftmart__ledger'), 'entry_key') }}
)
