{{ config(materialized='view') }}

{% set spans = liftmart.spans() %}

with bounded as (
    select
        {% for window in liftmart.windows() %}
            {% set anchor = liftmart.anchor(window, 'cohort') %}
            {{ liftmart.window_bound(anchor, window.opens, spans.get(window.log)) }} as {{ window.from }},
            {{ liftmart.window_bound(anchor, window.closes, spans.get(window.log)) }} as {{ window.until }},
        {% endfor %}
        cohort.*
    from {{ ref('int_liftmart__cohort') }} as cohort
)

select
    {% for window in liftmart.windows() %}
        {{ liftmart.window_status(
            window.from, window.until, window.log, spans.get(window.log, {}), 'liftmart_stopped_at', window.input
        ) }} as {{ window.status }},
    {% endfor %}
    bounded.*
from bounded
