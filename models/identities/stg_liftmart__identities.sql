{{ config(liftmart.link_storage('table')) }}

{% set identities = liftmart.open_source(liftmart.setting('identities', {}), 'identities') %}
{% set zone, microsecond = identities.get('timezone'), liftmart.to_epoch('linked_at') %}
{% set one = liftmart.key_column(identities, 'profile_id', required=true) %}
{% set other = liftmart.key_column(identities, 'alias_id', required=true) %}

with link_rows as (
    select
        {{ one.sql }} as one_id,
        {{ other.sql }} as other_id,
        {{ liftmart.read_time(identities, liftmart.key_column(identities, 'linked_at')) }} as written_at
    from {{ identities.relation }} as raw
    where {{ one.sql }} is not null and {{ other.sql }} is not null
),

-- A table of events repeats each link many times, so its ids are cleaned once the repeats are gone.
-- A clock that was never set would put its link before every exposure, so that link has no time.
spellings as (
    select
        {{ liftmart.read_text(one and dict(one, sql='one_id')) }} as profile_id,
        {{ liftmart.read_text(other and dict(other, sql='other_id')) }} as alias_id,
        min(case when {{ liftmart.is_plausible('written_at') }} then written_at end) as first_at,
        count(*) - count(case when {{ liftmart.is_plausible('written_at') }} then 1 end) as n_undated
    from link_rows
    group by one_id, other_id
),

pairs as (
    select
        profile_id,
        alias_id,
        min(case when first_at <= {{ liftmart.as_of() }} then first_at end) as linked_at,
        sum(n_undated) > 0 as has_undated_row,
        coalesce(min(first_at) > {{ liftmart.as_of() }}, false) as is_yet_to_come
    from spellings
    where profile_id <> alias_id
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
