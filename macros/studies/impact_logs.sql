{# Events are aggregated, then LEFT JOINed to the periods. Only a complete period is zero-filled. #}
{% macro select_log_values(name, study, events, spans, outages) -%}
    {%- set inputs, log = liftmart.inputs_of_impact(study), liftmart.literal(study.log) -%}
    {%- set days, epoch = 7 if study.get('every') == 'week' else 1, liftmart.timestamp_of('1970-01-01 00:00Z') -%}
    {%- set first_day = liftmart.days_since_1970(liftmart.utc_to_local(liftmart.timestamp_of(study.starts))) -%}
    {#- A log of dates names its own days, whatever its zone. -#}
    {%- set zone = liftmart.setting('logs')[study.log].get('timezone') -%}
    {%- set clock = 'case when is_date_only then ' ~ liftmart.utc_to_local('occurred_at', zone) ~ ' else ' ~ liftmart.utc_to_local('occurred_at') ~ ' end' -%}
    {%- set steps = 'floor(' ~ liftmart.cast(liftmart.days_since_1970(clock) ~ ' - ' ~ first_day, 'number') ~ ' / ' ~ days ~ ')' -%}
    with digits as ({{ liftmart.select_numbers(10, 'n') }}),

    -- Local days, or weeks from the weekday of `starts`, as far either way as the longest series that a study accepts.
    bounded as (
        select
            log_name,
            time_number,
            complete_from,
            complete_until,
            {%- for bound, plus in {'opens_at': 0, 'closes_at': days}.items() %}
            {%- set midnight = liftmart.add_seconds(epoch, '(time_number + ' ~ plus ~ ') * 86400') %}
            case when is_date_only then {{ liftmart.local_to_utc(midnight, zone) }} else {{ liftmart.local_to_utc(midnight) }} end
                as {{ bound }}{{ ',' if loop.first }}
            {%- endfor %}
        from (
            select {{ first_day }} + {{ days }} * (1000 * a.n + 100 * b.n + 10 * c.n + d.n - 5000) as time_number
            from digits as a cross join digits as b cross join digits as c cross join digits as d
        ) as numbered
        cross join {{ spans }}
        where log_name = {{ log }}
    ),

    -- A mask blanks both arms of an experiment alike, but would be a dip in a series, so it counts as an outage.
    periods as (
        select
            time_number,
            min(opens_at) as period_from,
            count(case when outage_from < closes_at and outage_until > opens_at then 1 end) = 0
                and min(opens_at) >= min(complete_from)
                and min(closes_at) <= least(min(complete_until), {{ liftmart.timestamp_of(study.get('ends') or '9999-01-01 00:00Z') }})
                as is_complete
        from bounded
        left join (
            select {{ log }} as log_name, outage_from, outage_until from {{ outages }} where input_name = '{{ inputs[0].name }}'
        ) as own_outages using (log_name)
        where closes_at > complete_from and opens_at < complete_until
        group by time_number
    ),

    totals_read as (
        select
            series_number,
            time_number,
            {{ liftmart.cast(liftmart.aggregate(study.aggregate, 'amount', none).sql if study.aggregate != 'distinct' else 'count(distinct amount)', 'number') }} as amount,
            count(*) as n_rows
        from (
            select
                {{ liftmart.series_number(study, inputs[1].sql) if study.get('by') else 0 }} as series_number,
                {{ first_day }} + {{ days }} * {{ liftmart.cast(steps, 'integer') }} as time_number,
                {{ inputs[0].sql }} as amount
            from {{ events }}
            inner join {{ spans }} using (log_name)
        ) as counted
        where amount is not null
        group by series_number, time_number
    ),

    totals as (
        select series_number, time_number, amount, n_rows from totals_read
        {%- if study.log in liftmart.partly_read_logs() %}
        {%- set read_from = liftmart.timestamp_of(liftmart.setting('logs')[study.log].scan.read_from) %}
        inner join periods using (time_number)
        where period_from >= {{ read_from }}

        union all

        -- A period that opens before what was read comes whole from the last run.
        select series_number, time_number, amount_counted, n_rows
        from {{ liftmart.previous('int_liftmart__impact_values') }} as unread
        inner join periods using (time_number)
        where study = {{ liftmart.literal(name) }} and period_from < {{ read_from }}
        {%- endif %}
    )

    select
        series.series_number,
        periods.time_number,
        case when periods.is_complete then coalesce(totals.amount, 0) end as amount,
        totals.amount as amount_counted,
        coalesce(totals.n_rows, 0) as n_rows
    from periods
    cross join ({{ liftmart.select_numbers(liftmart.series_of_impact(study) | length, 'series_number') }}) as series
    left join totals on series.series_number = totals.series_number and periods.time_number = totals.time_number
{%- endmacro %}
