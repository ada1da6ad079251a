{% set cohort = ref('int_liftmart__windows') %}
{% set windows, spans = liftmart.windows(), liftmart.spans() %}
{% set events = liftmart.select_events_in_use() %}

-- One pass over the events serves every metric, covariate and experiment.
select
    {% for metric in liftmart.log_metrics() %}
        {% for measure in metric.measures %}
            {% set window = measure.window %}
            {% set value %}
                case
                    when events.occurred_at >= cohort.{{ window.from }} and events.occurred_at < cohort.{{ window.until }}
                        then events.{{ metric.input }}
                end
            {% endset %}
            {{ liftmart.aggregate(metric, value, {
                'occurred_at': 'events.occurred_at',
                'day': liftmart.day_number('events.occurred_at', window, spans.get(window.log)),
                'last_day': (window.closes - window.opens) // 86400 + 1,
            }) }} as {{ measure.column }},
        {% endfor %}
    {% endfor %}
    cohort.liftmart_row
from {{ cohort }} as cohort
{% if windows %}
    inner join ({{ events }}) as events
        on
            cohort.profile_id = events.profile_id
            and events.occurred_at >= {{ liftmart.extreme('least', windows | map(attribute='from')) }}
            and events.occurred_at < {{ liftmart.extreme('greatest', windows | map(attribute='until')) }}
    where
        true
        {% for log in windows | map(attribute='log') | unique(case_sensitive=true) %}
            and not (events.log_name = {{ liftmart.literal(log) }} and {{ liftmart.is_masked(log, 'events.occurred_at') }})
        {% endfor %}
    group by cohort.liftmart_row
{% else %}
    where false
{% endif %}
