{# The local days or weeks that a log's span touches. Weeks begin on the weekday of `starts`. #}
{% macro select_log_periods(study, span, first_day, days, input, zone) -%}
    {%- set midnight = liftmart.cast("'1970-01-01 00:00:00'", 'timestamp') -%}
    {%- set ends = liftmart.stated_time(study.get('ends')) -%}
    select
        time_number,
        -- A mask blanks both arms of an experiment alike, but would be a dip in a series.
        {{ liftmart.window_status('opens_at', 'closes_at', study.log, span, ends, input) }} = 'complete'
            and not {{ liftmart.is_masked(study.log, 'opens_at', 'closes_at') }} as is_complete
    from (
        select
            time_number,
            {{ liftmart.local_to_utc(liftmart.add_seconds(midnight, 'time_number * 86400'), zone) }} as opens_at,
            {{ liftmart.local_to_utc(liftmart.add_seconds(midnight, '(time_number + ' ~ days ~ ') * 86400'), zone) }} as closes_at
        from (
            -- As far either way as the longest series that a study accepts.
            select {{ first_day }} + {{ days }} * (1000 * a.n + 100 * b.n + 10 * c.n + d.n - 5000) as time_number
            from {% for digit in 'abcd' %}
            {{ 'cross join' if not loop.first }} ({{ liftmart.select_each(range(10), 'n') }}) as {{ digit }}
            {% endfor %}
        ) as numbered
    ) as bounded
    where closes_at > {{ span.complete_from }} and opens_at < {{ span.complete_until }}
{%- endmacro %}


{# Events are aggregated, then LEFT JOINed to the periods. Only a complete period is zero-filled. #}
{% macro select_log_values(name, study, events, span) -%}
    {%- set readers = liftmart.readers_of_impact(name, study) -%}
    {%- set days = 7 if study.get('every') == 'week' else 1 -%}
    {%- set first_day = liftmart.days_since_1970(liftmart.utc_to_local(liftmart.stated_time(study.starts))) -%}
    {#- A log of dates names its own days, whatever its zone. -#}
    {%- set zone = span.zone if span.is_date_only else none -%}
    {%- set day = liftmart.days_since_1970(liftmart.utc_to_local('occurred_at', zone)) -%}
    {%- set steps = 'floor(' ~ liftmart.cast(day ~ ' - ' ~ first_day, 'number') ~ ' / ' ~ days ~ ')' -%}
    select
        series.series_number,
        periods.time_number,
        case when periods.is_complete then coalesce(totals.amount, 0) end as amount,
        coalesce(totals.n_rows, 0) as n_rows
    from ({{ liftmart.select_log_periods(study, span, first_day, days, readers[0].input, zone) }}) as periods
    cross join ({{ liftmart.select_each(range(liftmart.series_of_impact(study) | length), 'series_number') }}) as series
    left join (
        select
            series_number,
            time_number,
            {{ liftmart.cast(liftmart.aggregate(study, 'amount', none), 'number') }} as amount,
            count(*) as n_rows
        from (
            select
                {{ liftmart.series_number(study, readers[1].input) if study.get('by') else 0 }} as series_number,
                {{ first_day }} + {{ days }} * {{ liftmart.cast(steps, 'integer') }} as time_number,
                {{ readers[0].input }} as amount
            from {{ events }}
            where {{ readers[0].input }} is not null
        ) as counted
        group by series_number, time_number
    ) as totals
        on series.series_number = totals.series_number and periods.time_number = totals.time_number
{%- endmacro %}
