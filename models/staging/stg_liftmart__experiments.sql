{% set analysed = liftmart.setting('experiments', {}) %}

-- A run that leaves experiments out still reads their assignments, to check for overlaps.
{% for name, experiment in analysed.items() | list + liftmart.setting('other_experiments', {}).items() | list %}
    {% set first_phase = (experiment.get('phases') or [{}])[0] %}
    select
        {{ liftmart.literal(name) }} as experiment_id,
        {{ liftmart.stated_time(experiment.get('starts') or first_phase.get('from')) }} as starts_at,
        {{ liftmart.stated_time(experiment.get('ends')) }} as ends_at,
        {{ liftmart.stated_time(experiment.get('stopped')) }} as stopped_at,
        {{ 'true' if name in analysed else 'false' }} as is_analysed,
        {{ liftmart.as_of() }} as as_of
    {{ 'union all' if not loop.last }}
{% endfor %}
