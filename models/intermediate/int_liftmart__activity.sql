{% set windows_relation = ref('int_liftmart__windows') %}
{% set windows, spans = liftmart.windows(), liftmart.spans() %}
{% set events = liftmart.select_events_in_use() %}

{% if windows %}

with cohort as (
    select
        *,
        {{ liftmart.extreme('least', windows | map(attribute='from')) }} as liftmart_first_from,
        {{ liftmart.extreme('greatest', windows | map(attribute='until')) }} as liftmart_last_until
    from {{ windows_relation }}
),

-- One pass over the events serves every metric, covariate and experiment.
matched as (
    select
        {% for window in windows %}
            events.occurred_at >= cohort.{{ window.from }} and events.occurred_at < cohort.{{ window.until }}
                as is_in_{{ loop.index0 }},
            {{ liftmart.day_number('events.occurred_at', window, spans.get(window.log)) }} as day_{{ loop.index0 }},
        {% endfor %}
        events.*,
        cohort.liftmart_row
    from ({{ events }}) as events
    inner join cohort
        on
            events.profile_id = cohort.profile_id
            and events.occurred_at >= cohort.liftmart_first_from
            and events.occurred_at < cohort.liftmart_last_until
    where
        true
        {% for log in windows | map(attribute='log') | unique(case_sensitive=true) %}
            and not (events.log_name = {{ liftmart.literal(log) }} and {{ liftmart.is_masked(log, 'events.occurred_at') }})
        {% endfor %}
)

select
    {% for metric in liftmart.log_metrics() %}
        {% for measure in metric.measures %}
            {% set number = windows.index(measure.window) %}
            {{ liftmart.aggregate(metric, 'case when is_in_' ~ number ~ ' then ' ~ metric.input ~ ' end', {
                'occurred_at': 'occurred_at',
                'day': 'day_' ~ number,
                'last_day': (measure.window.closes - measure.window.opens) // 86400 + 1,
            }) }} as {{ measure.column }},
        {% endfor %}
    {% endfor %}
    liftmart_row
from matched
group by liftmart_row

{% else %}

{{ liftmart.no_rows({'liftmart_row': 'integer'}) }}

{% endif %}
