{% set windows = liftmart.windows() %}

-- One pass over the events serves every metric, covariate and experiment.
select
    {% for metric in liftmart.log_metrics() %}
        {% for measure in metric.measures %}
            {% set value %}
                case
                    when
                        events.occurred_at >= windows.{{ measure.window.from }}
                        and events.occurred_at < windows.{{ measure.window.until }}
                        then events.{{ metric.input }}
                end
            {% endset %}
            {% set anchor = liftmart.anchor(measure.window, 'windows') %}
            {% set day = liftmart.day_number(anchor, 'events.occurred_at', measure.window, 'spans') %}
            {{ liftmart.aggregate(metric.aggregate, value, day) }} as {{ measure.column }},
        {% endfor %}
    {% endfor %}
    windows.experiment_id,
    windows.profile_id
from {{ ref('int_liftmart__events') }} as events
inner join {{ ref('int_liftmart__log_spans') }} as spans on events.log_name = spans.log_name
inner join {{ ref('int_liftmart__windows') }} as windows
    on
        events.profile_id = windows.profile_id
        {% if windows %}
            and events.occurred_at >= least({{ windows | map(attribute='from') | join(', ') }})
            and events.occurred_at < greatest({{ windows | map(attribute='until') | join(', ') }})
        {% endif %}
where not {{ liftmart.is_masked('events.log_name', 'events.occurred_at') }}
group by windows.experiment_id, windows.profile_id
