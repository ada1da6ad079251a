{{ config(liftmart.storage('step')) }}

with link_ids as (
    {% if liftmart.has_links() %}
        select profile_id, max(is_alias) = 1 as is_alias_id, min(is_alias) = 0 as is_profile_id
        from (
            select profile_id, 0 as is_alias from {{ ref('stg_liftmart__identities') }}
            union all
            select alias_id, 1 from {{ ref('stg_liftmart__identities') }}
        ) as either_column
        group by profile_id
    {% else %}
        {{ liftmart.select_rows({'profile_id': 'text', 'is_alias_id': 'boolean', 'is_profile_id': 'boolean'}) }}
    {% endif %}
),

source_ids as (
    select 'logs.' || log_name as source_name, profile_id, n_rows, first_event_at, last_event_at
    from {{ ref('int_liftmart__log_ids') }}

    union all

    select 'profiles' as source_name, profile_id, 1 as n_rows, null as first_event_at, null as last_event_at
    from {{ ref('stg_liftmart__profiles') }}
    where profile_id is not null
    group by profile_id

    union all

    select 'identities', profile_id, 1, null, null from link_ids
),

ledger_ids as (
    select distinct profile_id from {{ ref('stg_liftmart__ledger') }}
)

select
    source_ids.*,
    link_ids.is_profile_id,
    link_ids.is_alias_id,
    {{ liftmart.hash_of(['source_name', liftmart.loose_id('source_ids.profile_id')]) }} as loose_key,
    case when ledger_ids.profile_id is null then 0 else 1 end as is_in_ledger,
    case when coalesce(ledger_ids.profile_id, link_ids.profile_id) is null then 0 else 1 end as is_known
from source_ids
left join ledger_ids on source_ids.profile_id = ledger_ids.profile_id
left join link_ids on source_ids.profile_id = link_ids.profile_id
