{{ config(liftmart.storage('state')) }}

{% set entries, earlier_entries = ref('int_liftmart__entries'), ref('int_liftmart__earlier_entries') %}
{% set ledger, profiles, columns = ref('stg_liftmart__ledger'), ref('stg_liftmart__profiles'), liftmart.metric_columns() %}
{% set from_ledger, from_profiles = liftmart.attributes_of(ledger), liftmart.attributes_of(profiles) %}
{% set entry = ['experiment_id', 'profile_id', 'variant', 'assigned_at'] + from_ledger | map(attribute='sql') | list %}
{% set shape = from_ledger + from_profiles + liftmart.mart_attributes(ledger, columns) + liftmart.mart_attributes(profiles, columns) %}

with columns_in_use as (
    select * from {{ ref('int_liftmart__experiment_columns') }}
),

experiments as (
    select * from {{ ref('cfg_liftmart__experiments') }} where is_analysed
),

ledger_days as (
    select experiment_id, min(assigned_at) as first_at, max(assigned_at) as last_at, {{ liftmart.digest_of(entry) }} as digest
    from {{ entries }}
    group by experiment_id, cast(assigned_at as date)

    union all

    select experiment_id, min(assigned_at), max(assigned_at), {{ liftmart.digest_of(entry) }}
    from {{ earlier_entries }}
    group by experiment_id

    union all

    -- Among rows that tie, the order decides which one stands.
    select experiment_id, min(assigned_at), max(assigned_at), {{ liftmart.digest_of(entry + ['liftmart_rank', 'liftmart_in_conflict']) }}
    from {{ ref('int_liftmart__repeated_entries') }}
    where liftmart_rank = 1
    group by experiment_id, cast(assigned_at as date)
),

offsets as (
    select
        own.experiment_id,
        coalesce(min(own.opens), 0) as first_opens,
        coalesce(max(own.closes), 0) as last_closes,
        count(own.window_name) > count(own.closes) as lasts_to_the_end,
        count(case when followed.entry is not null then own.window_name end) > 0 as is_followed,
        count(case when own.role = 'primary' and own.window_name is null then 1 end) > 0 as has_primary_without_window
    from columns_in_use as own
    left join {{ ref('cfg_liftmart__experiment_entries') }} as followed
        on own.experiment_id = followed.experiment_id and own.metric = followed.entry and followed.list_name = 'by_day'
    group by own.experiment_id
),

anchors as (
    select
        experiment_id,
        min(first_at) as first_at,
        max(last_at) as last_at,
        min(case when starts_at > first_at then starts_at else first_at end) as opened_at,
        max(case when triggers_until > last_at then least(triggers_until, {{ liftmart.as_of() }}) else last_at end) as last_anchor
    from experiments
    left join ledger_days using (experiment_id)
    group by experiment_id
),

-- An experiment that has an end is followed by day only until its first profiles have had their 28 days.
horizons as (
    select
        *,
        greatest(
            {{ liftmart.add_seconds('last_anchor', 'last_closes') }},
            case when lasts_to_the_end then coalesce(stopped_at, ends_at, {{ liftmart.as_of() }}) else last_anchor end,
            case
                when not is_followed or stopped_at < last_anchor then last_anchor
                when ends_at is null then {{ liftmart.add_seconds('last_anchor', 28 * 86400) }}
                else {{ liftmart.add_seconds('opened_at', 29 * 86400) }}
            end
        ) as measured_until,
        -- While it may still enrol, the date itself bears on its pace and on the days that it has left.
        case
            when coalesce(last_at, ends_at) is not null
                then least({{ liftmart.as_of() }}, greatest({{ liftmart.add_seconds('last_at', 8 * 86400) }}, coalesce(ends_at, last_at)))
        end as enrolling_on
    from experiments
    inner join offsets using (experiment_id)
    inner join anchors using (experiment_id)
),

-- The stretch of time in which anything can bear on an experiment's rows.
reaches as (
    select
        experiment_id,
        definition_digest,
        has_primary_without_window,
        measured_until,
        {{ liftmart.local_date('enrolling_on') }} as enrolling_on,
        -- Two days cover date-only windows, and days that are cut in the middle.
        {{ liftmart.add_seconds('first_at', 'first_opens - 172800') }} as reach_from,
        {{ liftmart.add_seconds('measured_until', 172800) }} as reach_until
    from horizons
),

inputs as (
    select experiment_id, log_name, input_name, reach_from, reach_until
    from (
        select experiment_id, log_name, input_name from columns_in_use
        union distinct
        select experiment_id, trigger_log, trigger_input from experiments
    ) as readings
    inner join reaches using (experiment_id)
),

parts as (
    select experiment_id, {{ liftmart.digest_of(['enrolling_on']) }} as digest
    from reaches
    group by experiment_id

    union all

    -- Other experiments' entries count too, for the checks on overlaps.
    select reaches.experiment_id, ledger_days.digest
    from reaches
    cross join ledger_days
    where reaches.has_primary_without_window or coalesce(ledger_days.first_at < reaches.reach_until, true)

    union all

    select experiment_id, {{ liftmart.digest_of(['n_crossed']) }}
    from {{ ref('int_liftmart__crossovers') }}
    group by experiment_id

    union all

    select experiment_id, {{ liftmart.digest_of(['profile_id', 'assigned_at'] + from_profiles | map(attribute='sql') | list) }}
    from (
        select experiment_id, {{ liftmart.source_id('entries') }} as profile_id, assigned_at from {{ entries }} as entries
        union all
        select experiment_id, profile_id, assigned_at from {{ earlier_entries }}
    ) as liftmart_entries
    inner join {{ profiles }} as liftmart_profiles using (profile_id)
    where {{ liftmart.stood_at('liftmart_entries.assigned_at', 'liftmart_profiles') }}
    group by experiment_id

    union all

    {% if liftmart.has_links() %}
        select experiment_id, digest from {{ ref('int_liftmart__link_digests') }}
        union all
    {% endif %}

    select experiment_id, digest
    from inputs
    inner join {{ ref('int_liftmart__input_counts') }} using (input_name)
    where is_visible and selector is null and occurred_on between cast(reach_from as date) and cast(reach_until as date)

    union all

    select experiment_id, {{ liftmart.digest_of(['input_name', 'is_masked', 'outage_from', 'outage_until']) }}
    from inputs
    inner join {{ ref('int_liftmart__input_outages') }} using (input_name)
    where outage_from < reach_until and outage_until > reach_from
    group by experiment_id

    union all

    select
        experiment_id,
        {{ liftmart.digest_of([
            'log_name', 'is_date_only', 'resolution_seconds', 'has_expired', 'known_from', 'known_until', 'early_until', 'is_stuck',
        ]) }}
    from (
        select
            *,
            expired_from is not null and complete_from > reach_from as has_expired,
            case when complete_from is not null then least(greatest(complete_from, reach_from), reach_until) end as known_from,
            case when complete_until > reach_until then reach_until else complete_until end as known_until,
            case when complete_until < reach_until then seen_until end as early_until,
            has_stalled and complete_until < reach_until as is_stuck
        from inputs
        inner join {{ ref('int_liftmart__log_spans') }} using (log_name)
    ) as spans
    group by experiment_id
),

fingerprints as (
    select
        experiment_id,
        reach_from,
        reach_until,
        measured_until,
        enrolling_on,
        -- Without a digest of its definition this is NULL, which matches nothing.
        definition_digest || ' {{ local_md5(shape | string) }} ' || {{ liftmart.cast('coalesce(sum(digest), 0)', 'text') }} as fingerprint
    from reaches
    left join parts using (experiment_id)
    group by experiment_id, definition_digest, reach_from, reach_until, measured_until, enrolling_on
)

select
    fingerprints.*,
    earlier.experiment_id is not null as is_reused
from fingerprints
left join {{ liftmart.previous('int_liftmart__fingerprints') or 'fingerprints' }} as earlier
    on
        fingerprints.experiment_id = earlier.experiment_id
        and fingerprints.fingerprint = earlier.fingerprint
        and {{ 'true' if liftmart.previous('int_liftmart__fingerprints') else 'false' }}
