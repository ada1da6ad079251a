{{ config(liftmart.storage('table', batched_by='profile', tags='liftmart_quantiles')) }}

{% set columns, metrics = [], liftmart.setting('metrics', {}) %}
{% for column in liftmart.numbered_columns() if metrics[column.metric].get('event_quantile') %}
    {% set reading = column.readings[0] %}
    {% do columns.append(dict(column, value='case when ' ~ reading.window.name ~ ' then ' ~ reading.input.sql ~ ' end')) %}
{% endfor %}

with profiles as (
    select liftmart_row, profile_id as quantile_profile, analysis_id, outcome_place
    from {{ ref('int_liftmart__cohort') }} as cohort
    inner join (
        select experiment_id, analysis_id, outcome_place from {{ ref('int_liftmart__analyses') }} where quantile_over = 'events'
    ) as analyses using (experiment_id)
    where {{ liftmart.is_in_batch('cohort.liftmart_bucket') }}
)

select *
from (
    select analysis_id, quantile_profile, {{ liftmart.cast(liftmart.choose('outcome_place', columns), 'number') }} as event_value
    from {{ ref('int_liftmart__window_events') }}
    inner join profiles using (liftmart_row)
    where {{ columns | map(attribute='readings.0.input.filter') | unique | join(' or ') or 'false' }}
) as chosen
where event_value is not null
