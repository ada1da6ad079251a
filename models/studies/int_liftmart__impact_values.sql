{{ config(liftmart.storage('state', tags='liftmart_impacts')) }}

{% set events, spans = ref('int_liftmart__events'), ref('int_liftmart__log_spans') %}
{% set outages = ref('int_liftmart__input_outages') %}

with cells as (
    {{ liftmart.select_rows({
        'study': 'text', 'series_name': 'text', 'n_series': 'integer', 'today': 'integer', 'time_number': 'integer',
        'amount': 'number', 'other_amount': 'number',
        'amount_once': 'number', 'n_rows': 'integer', 'n_distinct_rows': 'integer', 'n_times': 'integer', 'hours': 'integer',
        'first_second': 'integer', 'last_second': 'integer', 'amount_counted': 'number',
    }) }}

    {% for name, study in liftmart.setting('impacts', {}).items() %}
        {% set source = study.get('data') and liftmart.open_side(study.data, 'impacts.' ~ name ~ '.data') %}
        {% set today = liftmart.time_number(study, liftmart.utc_to_local(liftmart.as_of())) %}
        {% if execute and source %}
            union all
            select
                {{ liftmart.literal(name) }} as study,
                series_name,
                max(n_series) as n_series,
                {{ today }} as today,
                time_number,
                {% if study.get('aggregate') %}
                    case when count(amount) = count(*) then sum(amount * n_copies) end as amount,
                    null as other_amount,
                {% else %}
                    min(amount) as amount,
                    nullif(max(amount), min(amount)) as other_amount,
                {% endif %}
                case when count(amount) = count(*) then sum(amount) end as amount_once,
                cast(sum(n_copies) as bigint) as n_rows,
                count(*) as n_distinct_rows,
                count(distinct given_time) as n_times,
                {{ liftmart.bit_or('cast(power(2, floor(second_of_day / 3600.0)) as bigint)') }} as hours,
                min(second_of_day) as first_second,
                max(second_of_day) as last_second,
                null as amount_counted
            from ({{ liftmart.select_source_rows(study, source) }}) as placed
            group by series_name, time_number
        {% elif execute %}
            union all
            select
                {{ liftmart.literal(name) }}, series_name, n_series, {{ today }}, time_number, amount, null, amount, n_rows,
                null, null, null, null, null, amount_counted
            from ({{ liftmart.select_log_values(name, study, events, spans, outages) }}) as counted
        {% endif %}
    {% endfor %}
)

select
    *,
    lag(time_number) over (partition by study, series_name order by time_number nulls last) as previous_time,
    lead(time_number) over (partition by study, series_name order by time_number nulls last) as next_time
from cells
