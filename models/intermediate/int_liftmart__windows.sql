{% set windows = liftmart.windows() %}
{% set logs = windows | map(attribute='log') | unique | list %}

with cohort as (
    select * from {{ ref('int_liftmart__cohort') }}
),

spans as (
    select * from {{ ref('int_liftmart__log_spans') }}
),

outages as (
    select * from {{ ref('stg_liftmart__outages') }}
)

select
    cohort.experiment_id,
    cohort.profile_id,
    cohort.variant,
    {% for window in windows %}
        {% set span = 'span_' ~ logs.index(window.log) %}
        {% set anchor = liftmart.anchor(window, 'cohort') %}
        {% set window_from = liftmart.window_bound(anchor, window.opens, span) %}
        {% set window_until = liftmart.window_bound(anchor, window.closes, span) %}
        {{ window_from }} as {{ window.from }},
        {{ window_until }} as {{ window.until }},
        {{ liftmart.window_status(window_from, window_until, span, 'cohort.liftmart_stopped_at', 'outages') }}
            as {{ window.status }},
    {% endfor %}
    cohort.liftmart_stopped_at as stopped_at,
    cohort.triggered_at,
    cohort.assigned_at
from cohort
{% for log in logs %}
    left join spans as span_{{ loop.index0 }} on span_{{ loop.index0 }}.log_name = {{ liftmart.literal(log) }}
{% endfor %}
