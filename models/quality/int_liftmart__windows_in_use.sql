{{ config(tags='liftmart_kept') }}

{% set windows_relation, enrolled = ref('int_liftmart__windows'), ref('int_liftmart__enrolled') %}
{% set spans, to_build = liftmart.spans(), liftmart.experiments_to_build() %}

{{ liftmart.no_rows({
    'experiment_id': 'text',
    'log_name': 'text',
    'window_name': 'text',
    'is_outcome': 'boolean',
    'status': 'text',
    'window_from': 'timestamp',
    'window_until': 'timestamp',
}) }}

-- Windows that open in the same hour overlap, so their outer bounds stand for them all.
{% for window in liftmart.windows() %}
    union all
    select
        experiment_id,
        {{ liftmart.literal(window.log) }} as log_name,
        {{ liftmart.literal(window.name) }} as window_name,
        {{ 'true' if window.opens >= 0 else 'false' }} as is_outcome,
        {{ window.status }} as status,
        min({{ window.from }}) as window_from,
        max({{ window.until }}) as window_until
    from {{ windows_relation }}
    where liftmart_stopped_at is null or {{ window.until }} <= liftmart_stopped_at
    group by experiment_id, {{ window.status }}, {{ liftmart.start_of_hour(window.from) }}
{% endfor %}

-- A trigger's log is in use for as long as someone has yet to reach it.
{% for trigger in liftmart.triggers() %}
    {% set complete_until = spans.get(trigger.log, {}).complete_until %}
    union all
    select
        experiment_id,
        {{ liftmart.literal(trigger.log) }} as log_name,
        {{ liftmart.literal('experiments.' ~ trigger.experiment) }} as window_name,
        true as is_outcome,
        'complete' as status,
        min(assigned_at) as window_from,
        least(max(coalesce(triggered_at, {{ liftmart.trigger_deadline(trigger) }})), {{ complete_until }})
            as window_until
    from {{ enrolled }}
    where experiment_id = {{ liftmart.literal(trigger.experiment) }} and assigned_at < {{ complete_until }}
    group by experiment_id
{% endfor %}

-- The guard looks again at the windows of experiments that are not rebuilt.
{% set reused = liftmart.setting('experiments', {}) | reject('in', to_build) | list %}
{% if reused %}
    union all
    select
        experiment_id,
        log_name,
        window_name,
        is_outcome,
        status,
        window_from,
        window_until
    from {{ liftmart.previous('int_liftmart__windows_in_use') }}
    where experiment_id in ({{ liftmart.literals(reused) }})
{% endif %}
