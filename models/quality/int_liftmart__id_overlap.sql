{# What exports do to ids: letter case, lost leading zeros, and a trailing .0 from floats. #}
{% set loose_id = liftmart.without('lower(profile_id)', '^0+|[.]0+$') %}
{% set log_ids = ref('int_liftmart__log_ids') %}

with ledger_ids as (
    select distinct profile_id
    from {{ ref('stg_liftmart__ledger') }}
    where profile_id is not null
),

source_ids as (
    {% if liftmart.setting('logs') %}
        select
            'logs.' || log_name as source_name,
            profile_id
        from {{ log_ids }}

        union all
    {% endif %}

    select distinct
        'profiles' as source_name,
        profile_id
    from {{ ref('stg_liftmart__profiles') }}
    where profile_id is not null
),

paired as (
    select
        named.source_name,
        ledger_ids.profile_id
    from (select distinct source_name from source_ids) as named
    cross join ledger_ids
),

sides as (
    select
        coalesce(paired.source_name, source_ids.source_name) as source_name,
        coalesce(paired.profile_id, source_ids.profile_id) as profile_id,
        paired.profile_id as ledger_id,
        source_ids.profile_id as source_id
    from paired
    full join source_ids
        on paired.source_name = source_ids.source_name and paired.profile_id = source_ids.profile_id
),

-- An id on one side only, which would match one on the other side if it were spelt alike.
near_misses as (
    select
        source_name,
        min(ledger_id) as ledger_id,
        min(source_id) as source_id
    from sides
    where ledger_id is null or source_id is null
    group by source_name, {{ loose_id }}
    having count(ledger_id) > 0 and count(source_id) > 0
),

near_miss_counts as (
    select
        source_name,
        count(*) as n_near_misses,
        min(ledger_id || ' and ' || source_id) as near_miss_example
    from near_misses
    group by source_name
),

shared_counts as (
    select
        source_name,
        count(case when ledger_id = source_id then 1 end) as n_shared_ids,
        min(ledger_id) as ledger_example,
        min(source_id) as source_example
    from sides
    group by source_name
)

select
    shared_counts.*,
    near_miss_counts.near_miss_example,
    coalesce(near_miss_counts.n_near_misses, 0) as n_near_misses
from shared_counts
left join near_miss_counts on shared_counts.source_name = near_miss_counts.source_name
