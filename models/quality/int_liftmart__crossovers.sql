{% set lengths = {} %}
{% for name, experiment in liftmart.setting('experiments', {}).items() %}
    {% set closes = [0] %}
    {% for metric in experiment.get('primary', []) + experiment.get('guardrails', []) %}
        {% do closes.extend(liftmart.outcome_windows(metric) | map(attribute='closes')) %}
    {% endfor %}
    {% do lengths.update({name: closes | max}) %}
{% endfor %}

-- Rows after `ends` enrol nobody, but they show a rollout that reached profiles still being measured.
with later as (
    select
        ledger.experiment_id,
        ledger.profile_id,
        ledger.variant as later_variant,
        ledger.assigned_at as reassigned_at
    from {{ ref('stg_liftmart__ledger') }} as ledger
    inner join {{ ref('stg_liftmart__experiments') }} as experiments on ledger.experiment_id = experiments.experiment_id
    where
        ledger.assigned_at between experiments.ends_at and experiments.as_of
        and coalesce(ledger.assigned_at < experiments.stopped_at, true)
)

select
    experiment_id,
    count(distinct profile_id) as n_crossed,
    min(reassigned_at) as first_crossed_at
from later
inner join {{ ref('int_liftmart__entries') }} using (experiment_id, profile_id)
where
    later_variant <> variant
    and reassigned_at < {{ liftmart.add_seconds('assigned_at', liftmart.by_experiment(lengths, '0')) }}
group by experiment_id
