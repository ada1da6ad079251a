{{ config(tags='liftmart_impacts') }}

{% set events = ref('int_liftmart__events') %}
{% set spans = liftmart.spans() %}
{% set of_rows = ['n_distinct_rows', 'n_times', 'hours', 'first_second', 'last_second'] %}

with cells as (
    {{ liftmart.no_rows({
        'study': 'text',
        'series_number': 'integer',
        'time_number': 'integer',
        'amount': 'number',
        'other_amount': 'number',
        'amount_once': 'number',
        'n_rows': 'integer',
        'n_distinct_rows': 'integer',
        'n_times': 'integer',
        'hours': 'integer',
        'first_second': 'integer',
        'last_second': 'integer',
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
                    case when count(amount) = count(*) then sum(amount * n_copies) end as amount,
                    {{ liftmart.cast('null', 'number') }} as other_amount,
                {% else %}
                    min(amount) as amount,
                    nullif(max(amount), min(amount)) as other_amount,
                {% endif %}
                case when count(amount) = count(*) then sum(amount) end as amount_once,
                {{ liftmart.cast('sum(n_copies)', 'integer') }} as n_rows,
                count(*) as n_distinct_rows,
                count(distinct given_time) as n_times,
                {{ liftmart.cast('sum(distinct power(2, floor(second_of_day / 3600.0)))', 'integer') }} as hours,
                min(second_of_day) as first_second,
                max(second_of_day) as last_second
            from ({{ liftmart.select_source_rows(study, source) }}) as placed
            group by series_number, time_number
        {% elif execute and study.get('log') in spans %}
            union all
            select
                {{ liftmart.literal(name) }} as study,
                series_number,
                time_number,
                amount,
                {{ liftmart.cast('null', 'number') }} as other_amount,
                amount as amount_once,
                n_rows
                {% for column in of_rows %}
                    , {{ liftmart.cast('null', 'integer') }} as {{ column }}
                {% endfor %}
            from ({{ liftmart.select_log_values(name, study, events, spans[study.log]) }}) as counted
        {% endif %}
    {% endfor %}
)

select
    *,
    lag(time_number) over (partition by study, series_number order by time_number nulls last) as previous_time,
    lead(time_number) over (partition by study, series_number order by time_number nulls last) as next_time,
    {{ liftmart.days_since_1970(liftmart.utc_to_local(liftmart.as_of())) }} as today
from cells
