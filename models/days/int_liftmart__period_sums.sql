{{ config(liftmart.storage('table', batched_by='profile')) }}

{% set columns, values, periods = liftmart.followed_columns(), {'number': [], 'integer': []}, [] %}
{% for column in columns %}
    {% do values[column.source.input.kind].append({'place': column.place, 'value': column.source.input.sql}) %}
{% endfor %}
{% for day in range(28) %}
    {% do periods.extend([[1, day], [7, day]] if day % 7 == 0 else [[1, day]]) %}
{% endfor %}
{% set cell = 'experiment_id, metric, variant, stratum, phase, cluster_id' %}

with parts as (
    select * from {{ ref('int_liftmart__followed_parts') }}
),

-- Each of a profile's first 28 days, and each of its first four weeks.
periods as (
    {{ liftmart.select_rows({'n_days': 'integer', 'first_day': 'integer'}, periods) }}
),

anchors as (
    select *, case when is_on_one_log then outcome_anchor else measured_from end as anchor
    from {{ ref('int_liftmart__anchors') }}
    inner join parts using (experiment_id, log_name)
    where {{ liftmart.is_in_batch('liftmart_bucket') }} and known_until is not null and coalesce(measured_from < full_at, true)
),

followed as (
    select
        {{ cell }},
        {{ liftmart.hash_of(cell.split(', ')) }} as cell_id,
        liftmart_row, profile_id, log_number, input_name, part_id, place, method_number, is_first, outcome_anchor,
        {{ liftmart.origin_of('outcome_anchor') }} as origin,
        {{ liftmart.cast(
            'least(floor((' ~ liftmart.seconds_between('anchor', 'known_until')
            ~ ' + case when is_date_only and is_on_one_log then 3600 else 0 end) / 86400), 28)', 'integer'
        ) }} as n_known_days
    from anchors
    where anchor >= known_from and anchor < known_until
),

-- A period that touches an outage is unknown, masked or not.
lost as (
    select distinct cell_id, liftmart_row, n_days, first_day
    from followed
    inner join {{ ref('int_liftmart__input_outages') }} using (input_name)
    inner join periods on first_day + n_days <= n_known_days
    where
        outage_from < {{ liftmart.add_seconds('outcome_anchor', '(first_day + n_days) * 86400') }}
        and outage_until > {{ liftmart.add_seconds('outcome_anchor', 'first_day * 86400') }}
),

readings as (
    select
        followed.cell_id, followed.liftmart_row, followed.part_id, followed.method_number, followed.n_known_days, events.occurred_at,
        {{ liftmart.quotient('(' ~ liftmart.to_epoch('events.occurred_at') ~ ' - followed.origin)', 86400000000) }} as on_day,
        {{ liftmart.seconds_between('followed.outcome_anchor', 'events.occurred_at') }} / 86400 as days_in,
        {% for kind, own in values.items() %}
            {{ liftmart.cast(liftmart.choose('followed.place', own), kind) }} as {{ kind }}_value{{ ',' if not loop.last }}
        {% endfor %}
    from {{ ref('int_liftmart__events_in_reach') }} as events
    inner join {{ liftmart.by_logged_id('followed') }} as followed
        on
            events.profile_id = followed.logged_id
            and events.log_number = followed.log_number
            and {{ liftmart.to_epoch('events.occurred_at') }} >= followed.origin
            and {{ liftmart.to_epoch('events.occurred_at') }} < followed.origin + followed.n_known_days * 86400000000
    where {{ liftmart.may_count_in_batch('events.liftmart_bucket') }}
),

aggregated as (
    select
        cell_id, liftmart_row, part_id, n_days, first_day,
        case min(method_number)
            {% for column in columns | unique(attribute='method') %}
                when {{ loop.index0 }} then coalesce({{ liftmart.cast(liftmart.aggregate(
                    column.source.aggregate,
                    'case when method_number = ' ~ loop.index0 ~ ' then ' ~ column.source.input.kind ~ '_value end',
                    {'occurred_at': 'occurred_at', 'day': '(on_day - first_day)', 'last_day': 7, 'days_in': '(days_in - first_day)'}
                ).sql, 'number') }}, 0)
            {% endfor %}
            when -1 then 0
        end as amount
    from (
        select *, {{ liftmart.cast(liftmart.quotient('on_day', 'n_days'), 'integer') }} * n_days as first_day
        from readings
        cross join (select distinct n_days from periods) as lengths
        where number_value is not null or integer_value is not null
    ) as placed
    where first_day + n_days <= n_known_days
    group by cell_id, liftmart_row, part_id, n_days, first_day
),

measured as (
    select
        aggregated.cell_id, aggregated.liftmart_row, aggregated.n_days, aggregated.first_day, parts.is_denominator,
        weight * case when bar is null then {{ liftmart.capped('amount', 'cap') }} when amount >= bar then 1 else 0 end as amount
    from aggregated
    inner join parts using (part_id)
    left join lost
        on
            aggregated.cell_id = lost.cell_id and aggregated.liftmart_row = lost.liftmart_row
            and aggregated.n_days = lost.n_days and aggregated.first_day = lost.first_day
    where lost.cell_id is null
),

-- y is a profile's outcome in a period, and d any denominator.
outcomes as (
    {% if columns | rejectattr('is_first') | list %}
        select
            cell_id, n_days, first_day,
            sum(case when is_denominator then 0 else amount end) as y,
            sum(case when is_denominator then amount else 0 end) as d
        from measured
        group by cell_id, liftmart_row, n_days, first_day
    {% else %}
        select cell_id, n_days, first_day, amount as y, 0 as d from measured
    {% endif %}
),

-- A profile with no events in a period is 0 there, so it adds to the count and to no sum.
sums as (
    select
        cell_id, n_days, first_day,
        {% for product in liftmart.period_products() %}
            sum({{ product | join(' * ') }}) as sum_{{ product }},
        {% endfor %}
        count(case when y <> 0 then 1 end) as n_not_zero,
        count(case when y = 1 then 1 end) as n_one
    from outcomes
    group by cell_id, n_days, first_day
),

followed_for as (
    select {{ cell }}, cell_id, n_known_days, count(*) as n
    from followed
    where is_first
    group by {{ cell }}, cell_id, n_known_days
),

sizes as (
    select {{ cell }}, cell_id, n_days, first_day, sum(n) as n
    from followed_for
    inner join periods on first_day + n_days <= n_known_days
    group by {{ cell }}, cell_id, n_days, first_day
)

select
    {{ cell }}, n_days, first_day,
    {% for product in liftmart.period_products() %}
        coalesce(sum_{{ product }}, 0) as sum_{{ product }},
    {% endfor %}
    coalesce(n_not_zero, 0) as n_not_zero,
    coalesce(n_one, 0) as n_one,
    n - coalesce(n_lost, 0) as n
from sizes
left join sums using (cell_id, n_days, first_day)
left join (select cell_id, n_days, first_day, count(*) as n_lost from lost group by cell_id, n_days, first_day) as losses
    using (cell_id, n_days, first_day)
where n > coalesce(n_lost, 0)
