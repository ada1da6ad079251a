{{ config(liftmart.storage('step', enabled=liftmart.has_links(), tags='liftmart_guarded')) }}

{% set links, source_ids = ref('stg_liftmart__identities'), ref('int_liftmart__source_ids') %}

with sides as (
    {% for side in ['profile_id', 'alias_id'] %}
        {{ 'union all' if not loop.first }}
        select
            '{{ side }}' as side,
            count(*) as n_rows,
            count(case when is_visible and linked_at is null then 1 end) as n_undated,
            count(linked_at) as n_dated,
            min(linked_at) as first_linked_at,
            max(linked_at) as last_linked_at,
            min({{ side }}) as example
        from {{ links }}
    {% endfor %}
),

found as (
    {% for side in ['profile_id', 'alias_id'] %}
        {{ 'union all' if not loop.first }}
        select '{{ side }}' as side, count(*) as n_found
        from {{ source_ids }}
        where is_{{ side }} and (source_name <> 'identities' or is_in_ledger = 1)
    {% endfor %}
),

-- The logs' ids that neither the ledger nor a link has.
strangers as (
    select count(*) as n_strangers, min(profile_id) as first_stranger, max(profile_id) as last_stranger
    from {{ source_ids }}
    where is_known = 0 and source_name <> 'profiles'
)

select
    side, n_rows, n_undated, n_dated, first_linked_at, last_linked_at, n_found, example, n_strangers,
    case
        when {{ liftmart.id_shape('first_stranger') }} <> {{ liftmart.id_shape('example') }} then first_stranger
        when {{ liftmart.id_shape('last_stranger') }} <> {{ liftmart.id_shape('example') }} then last_stranger
    end as unlike_stranger
from sides
inner join found using (side)
cross join strangers
