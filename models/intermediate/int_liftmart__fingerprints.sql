{{ config(tags='liftmart_kept') }}

{% set entries, profiles = ref('int_liftmart__entries'), ref('stg_liftmart__profiles') %}
{% set earlier_entries = ref('int_liftmart__earlier_entries') %}
{% set counts, spans = ref('int_liftmart__log_counts'), ref('int_liftmart__log_spans') %}
{% set ledger_attributes, profile_attributes = liftmart.attributes_of(entries), liftmart.attributes_of(profiles) %}
{% set entry = ['experiment_id', 'profile_id', 'variant', 'assigned_at'] + ledger_attributes | map(attribute='sql') | list %}
{% set windows = liftmart.windows() %}
{# Two days cover date-only windows, and hours and days that are cut in the middle. #}
{% set reach_back = ([0] + windows | map(attribute='opens') | list) | min - 172800 %}
{% set reach_ahead = ([0] + windows | map(attribute='closes') | list) | max + 172800 %}
{% set previous = liftmart.previous('int_liftmart__fingerprints') %}

with ledger_days as (
    select
        experiment_id,
        min(assigned_at) as first_assigned_at,
        max(assigned_at) as last_assigned_at,
        {{ liftmart.digest_of(entry) }} as digest
    from {{ entries }}
    group by experiment_id, {{ liftmart.cast('assigned_at', 'date') }}

    union all

    select
        experiment_id,
        min(assigned_at) as first_assigned_at,
        max(assigned_at) as last_assigned_at,
        {{ liftmart.digest_of(entry) }} as digest
    from {{ earlier_entries }}
    group by experiment_id
),

-- The stretch of time in which anything can bear on an experiment's rows.
reaches as (
    select
        experiments.experiment_id,
        experiments.definition_mark,
        experiments.has_primary_without_window,
        {{ liftmart.add_seconds('min(ledger_days.first_assigned_at)', reach_back) }} as reach_from,
        {{ liftmart.add_seconds(
            'max(case when triggers_until > last_assigned_at then least(triggers_until, as_of) else last_assigned_at end)',
            reach_ahead
        ) }} as reach_until
    from {{ ref('stg_liftmart__experiments') }} as experiments
    left join ledger_days on experiments.experiment_id = ledger_days.experiment_id
    where experiments.is_analysed
    group by experiments.experiment_id, experiments.definition_mark, experiments.has_primary_without_window
),

-- Other experiments' entries count too, for the checks on overlaps.
ledger_parts as (
    select
        experiment_id,
        first_assigned_at,
        digest
    from ledger_days

    union all

    -- Among rows that tie, the order decides which one stands.
    select
        experiment_id,
        assigned_at as first_assigned_at,
        {{ liftmart.digest_of(entry + ['liftmart_rank']) }} as digest
    from {{ ref('int_liftmart__repeated_entries') }}
    where liftmart_rank = 1
    group by experiment_id, assigned_at
),

parts as (
    select
        reaches.experiment_id,
        ledger_parts.digest
    from reaches
    cross join ledger_parts
    where reaches.has_primary_without_window or coalesce(ledger_parts.first_assigned_at < reaches.reach_until, true)

    union all
    select
        experiment_id,
        {{ liftmart.digest_of(['n_crossed']) }} as digest
    from {{ ref('int_liftmart__crossovers') }}
    group by experiment_id

    {% if liftmart.setting('profiles') %}
        {% set described = ['entries.profile_id', 'entries.assigned_at'] %}
        {% for attribute in profile_attributes %}
            {% do described.append('profiles.' ~ attribute.sql) %}
        {% endfor %}
        {% for relation in [entries, earlier_entries] %}
            union all
            select
                entries.experiment_id,
                {{ liftmart.digest_of(described) }} as digest
            from {{ relation }} as entries
            inner join {{ profiles }} as profiles on {{ liftmart.describes('profiles', 'entries') }}
            group by entries.experiment_id
        {% endfor %}
    {% endif %}

    {% if liftmart.setting('logs') %}
        union all
        select
            reaches.experiment_id,
            counts.digest
        from reaches
        cross join {{ counts }} as counts
        where counts.is_visible and counts.occurred_hour between reaches.reach_from and reaches.reach_until

        union all
        select
            reaches.experiment_id,
            {{ liftmart.digest_of([
                'log_name',
                'is_date_only',
                'resolution_seconds',
                'untouched_inputs',
                'expired_from is not null and complete_from > reach_from',
                'case when complete_from < reach_from then reach_from'
                ~ ' when complete_from > reach_until then reach_until else complete_from end',
                'case when complete_until > reach_until then reach_until else complete_until end',
            ]) }} as digest
        from reaches
        cross join {{ spans }}
        group by reaches.experiment_id
    {% endif %}

    {% for log in liftmart.setting('logs', {}) %}
        {% for outage in liftmart.outages_of(log) %}
            union all
            select
                experiment_id,
                {{ liftmart.digest_of([
                    liftmart.literal([log, outage.is_masked, outage.selector]), outage.from, outage.until
                ]) }} as digest
            from reaches
            where {{ outage.from }} < reach_until and {{ outage.until }} > reach_from
            group by experiment_id
        {% endfor %}
    {% endfor %}
),

fingerprints as (
    select
        reaches.experiment_id,
        -- It is NULL, and so matches nothing, where the definition can't vouch for the rows.
        reaches.definition_mark || ' {{ local_md5((ledger_attributes + profile_attributes) | string) }} '
        || {{ liftmart.cast('coalesce(sum(parts.digest), 0)', 'text') }} as fingerprint
    from reaches
    left join parts on reaches.experiment_id = parts.experiment_id
    group by reaches.experiment_id, reaches.definition_mark
)

select
    fingerprints.*,
    {{ 'earlier.experiment_id is not null' if previous else 'false' }} as is_reused
from fingerprints
{% if previous %}
    left join {{ previous }} as earlier
        on fingerprints.experiment_id = earlier.experiment_id and fingerprints.fingerprint = earlier.fingerprint
{% endif %}
