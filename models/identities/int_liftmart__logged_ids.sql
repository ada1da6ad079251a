{{ config(liftmart.link_storage('table')) }}

with enrolled as (
    select experiment_id, profile_id, liftmart_row, assigned_at, first_exposed_at, liftmart_status = 'analysed' as is_analysed
    from {{ ref('int_liftmart__enrolled') }}
),

links as (
    select
        experiment_id, profile_id, liftmart_row, enrolled.assigned_at, first_exposed_at, is_analysed,
        alias_id, linked_at, is_kept, is_a_profile, is_ambiguous, has_outcomes,
        coalesce(certain_from <= first_exposed_at, false) as is_earlier
    from enrolled
    inner join {{ ref('int_liftmart__profile_links') }} using (experiment_id, profile_id)
),

-- Logging in is an outcome, so a later link neither gives a profile a past nor takes one from a rival.
rivals as (
    select
        liftmart_row,
        alias_id,
        row_number() over (partition by experiment_id, alias_id order by first_exposed_at, assigned_at, profile_id) as place
    from links
    where is_ambiguous and is_earlier
)

select
    liftmart_row,
    alias_id as logged_id,
    true as is_link,
    has_outcomes,
    is_earlier and not is_a_profile and coalesce(place, 1) = 1 as has_past,
    is_earlier,
    is_ambiguous,
    is_kept,
    linked_at
from links
left join rivals using (liftmart_row, alias_id)
where is_analysed

union all

select liftmart_row, profile_id, false, true, true, false, false, false, {{ liftmart.cast('null', 'timestamp') }}
from enrolled
where is_analysed
