{% set key = liftmart.hash_of(['experiment_id', 'profile_id']) %}
{% set profile = 'partition by experiment_id, profile_id' %}

-- Most profiles have one row, so only those whose key repeats are ranked.
select
    *,
    min(variant) over ({{ profile }}) <> max(variant) over ({{ profile }}) as liftmart_in_conflict,
    count(variant) over ({{ profile }}) as liftmart_n_assigned_rows,
    count(*) over ({{ profile }}) as liftmart_n_rows,
    row_number() over ({{ profile }} order by variant is null, assigned_at nulls last, liftmart_row) as liftmart_rank
from {{ ref('int_liftmart__entries') }}
where {{ key }} in (
    {{ liftmart.repeated_keys('select ' ~ key ~ ' as liftmart_key from ' ~ ref('stg_liftmart__ledger')) }}
)
