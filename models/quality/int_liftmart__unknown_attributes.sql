{{ config(liftmart.storage('step')) }}

{% set assignments, undated = ref('int_liftmart__assignments'), liftmart.setting('profiles', {}).get('undated', []) %}

with cells as (
    select experiment_id, liftmart_status as status, '' as attribute_name, true as is_known
    from {{ assignments }}
    where false

    {% for attribute in liftmart.attributes_of(assignments) if attribute.name | lower in undated %}
        union all
        select experiment_id, liftmart_status, {{ liftmart.literal(attribute.name) }}, coalesce({{ liftmart.as_text(attribute) }}, '') <> ''
        from {{ assignments }}
        where variant is not null
    {% endfor %}
),

counts as (
    select
        experiment_id,
        attribute_name,
        count(*) as n_profiles,
        count(case when not is_known then 1 end) as n_unknown,
        count(case when not is_known and status = 'undecided' then 1 end) as n_undecided,
        count(case when not is_known and status = 'analysed' then 1 end) as n_unknown_analysed,
        count(case when is_known and status = 'analysed' then 1 end) as n_known_analysed
    from cells
    group by experiment_id, attribute_name
)

select
    experiment_id,
    attribute_name,
    n_profiles,
    n_unknown,
    -- Those whom `where` leaves out for having no value, or for having one.
    greatest(
        case when n_unknown_analysed = 0 then n_unknown else 0 end,
        case when n_known_analysed = 0 then n_profiles - n_unknown else 0 end,
        n_undecided
    ) as n_left_out
from counts
