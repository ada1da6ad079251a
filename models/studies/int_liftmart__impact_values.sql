{{ config(tags='liftmart_impacts') }}

{% set events = ref('int_liftmart__events') %}
{% set spans = liftmart.spans() %}

with cells as (
    {{ liftmart.no_rows({
        'study': 'text',
        'series_number': 'integer',
        'time_number': 'integer',
        'amount': 'number',
        'other_amount': 'number',
        'n_rows': 'integer',
    }) }}

    {% for name, study in liftmart.setting('impacts', {}).items() %}
        {% set source = study.get('data') and liftmart.open_side(study.data, 'impacts.' ~ name ~ '.data') %}
        {% if execute and source %}
            union all
            select
                {{ liftmart.literal(name) }} as study,
                series_number,
                time_number,
                {% if study.get('aggregate') %}
                    case when count(amount) = count(*) then sum(amount) end as amount,
                    {{ liftmart.cast('null', 'number') }} as other_amount,
                {% else %}
                    min(amount) as amount,
                    nullif(max(amount), min(amount)) as other_amount,
                {% endif %}
                count(*) as n_rows
            from ({{ liftmart.select_source_values(study, source) }}) as given
            group by series_number, time_number
        {% elif execute and study.get('log') in spans %}
            union all
            select
                {{ liftmart.literal(name) }} as study,
                series_number,
                time_number,
                amount,
                {{ liftmart.cast('null', 'number') }} as other_amount,
                n_rows
            from ({{ liftmart.select_log_values(name, study, events, spans[study.log]) }}) as counted
        {% endif %}
    {% endfor %}
)

select
    *,
    {{ liftmart.days_since_1970(liftmart.utc_to_local(liftmart.as_of())) }} as today
from cells
