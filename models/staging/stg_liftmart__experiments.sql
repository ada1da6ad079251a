{% set analysed = liftmart.setting('experiments', {}) %}
{% set triggers = liftmart.triggers() %}

-- A run that leaves experiments out still reads their assignments, to check for overlaps.
{% for name, experiment in analysed.items() | list + liftmart.setting('other_experiments', {}).items() | list %}
    {% set first_phase = (experiment.get('phases') or [{}])[0] %}
    {% set trigger = triggers | selectattr('experiment', 'eq', name) | first %}
    {% set has_open_primary = [] %}
    {% for metric in experiment.get('primary', []) if not liftmart.is_windowed(metric) %}
        {% do has_open_primary.append(metric) %}
    {% endfor %}
    select
        {{ liftmart.literal(name) }} as experiment_id,
        {{ liftmart.stated_time(experiment.get('starts') or first_phase.get('from')) }} as starts_at,
        {{ liftmart.stated_time(experiment.get('ends')) }} as ends_at,
        {{ liftmart.stated_time(experiment.get('stopped')) }} as stopped_at,
        {{ liftmart.trigger_deadline(trigger) if trigger else liftmart.stated_time(none) }} as triggers_until,
        {{ 'true' if has_open_primary else 'false' }} as has_primary_without_window,
        {{ 'true' if name in analysed else 'false' }} as is_analysed,
        {{ liftmart.literal(liftmart.setting('definitions', {}).get(name)) }} as definition_mark,
        {{ liftmart.as_of() }} as as_of
    {{ 'union all' if not loop.last }}
{% endfor %}
