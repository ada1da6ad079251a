{% for name, experiment in liftmart.setting('experiments', {}).items() %}
    {% set first_phase = (experiment.get('phases') or [{}])[0] %}
    select
        {{ liftmart.literal(name) }} as experiment_id,
        {{ liftmart.stated_time(experiment.get('starts') or first_phase.get('from')) }} as starts_at,
        {{ liftmart.stated_time(experiment.get('ends')) }} as ends_at,
        {{ liftmart.stated_time(experiment.get('stopped')) }} as stopped_at,
        {{ liftmart.as_of() }} as as_of
    {{ 'union all' if not loop.last }}
{% endfor %}
