{{ config(liftmart.link_storage('table')) }}

{% set identities = liftmart.open_source(liftmart.setting('identities', {}), 'identities') %}
{% set zone, microsecond = identities.get('timezone'), liftmart.to_epoch('linked_at') %}

with typed as (
    select
        {{ liftmart.read_text(liftmart.key_column(identities, 'profile_id', required=true)) }} as profile_id,
        {{ liftmart.read_text(liftmart.key_column(identities, 'alias_id', required=true)) }} as alias_id,
        {{ liftmart.read_time(identities, liftmart.key_column(identities, 'linked_at')) }} as written_at
    from {{ identities.relation }} as raw
),

-- A clock that was never set would put its link before every exposure, so that link has no time.
pairs as (
    select
        profile_id,
        alias_id,
        min(case when made_at <= {{ liftmart.as_of() }} then made_at end) as linked_at,
        count(made_at) < count(*) as has_undated_row,
        coalesce(min(made_at) > {{ liftmart.as_of() }}, false) as is_yet_to_come
    from (
        select profile_id, alias_id, case when {{ liftmart.is_plausible('written_at') }} then written_at end as made_at
        from typed
        where profile_id <> alias_id
    ) as links
    group by profile_id, alias_id
),

clock as (
    select
        case
            when count(linked_at) < 100 then 1
            when min(mod({{ microsecond }}, 3600000000)) = max(mod({{ microsecond }}, 3600000000)) then 3600
            when count(case when mod({{ microsecond }}, 60000000) = 0 then 1 end) > 0.9 * count(linked_at) then 60
            else 1
        end as resolution_seconds
    from pairs
)

-- A link may have been made at any moment that its clock writes alike, and is certain only after the last of them.
select
    profile_id,
    alias_id,
    linked_at,
    case
        when mod({{ microsecond }}, 1000000) <> 0 then {{ liftmart.from_epoch(microsecond ~ ' + 1000') }}
        when mod({{ microsecond }}, 900000000) <> 0 then {{ liftmart.add_seconds('linked_at', 'resolution_seconds') }}
        -- Many tools store a date as midnight.
        when linked_at = {{ liftmart.local_midnight('linked_at', zone) }}
            then {{ liftmart.local_midnight(liftmart.add_seconds('linked_at', 36 * 3600), zone) }}
        else {{ liftmart.add_seconds('linked_at', 'resolution_seconds') }}
    end as certain_from,
    is_yet_to_come,
    has_undated_row or not is_yet_to_come as is_visible
from pairs
cross join clock
