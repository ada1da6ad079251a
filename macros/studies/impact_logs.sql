{# Events are aggregated, then LEFT JOINed to the periods. Only a complete period is zero-filled. #}
{% macro select_log_values(name, study, events, spans, outages) -%}
    {%- set inputs, log = liftmart.inputs_of_impact(study), liftmart.literal(study.log) -%}
    {%- set length, epoch = 7 if study.get('every') == 'week' else 1, liftmart.timestamp_of('1970-01-01 00:00Z') -%}
    {%- set launch = liftmart.time_number(study, liftmart.utc_to_local(liftmart.timestamp_of(study.starts))) -%}
    {#- A log of dates names its own days, whatever its zone. -#}
    {%- set zone = liftmart.setting('logs')[study.log].get('timezone') -%}
    {%- set clock = 'case when is_date_only then ' ~ liftmart.utc_to_local('occurred_at', zone) ~ ' else ' ~ liftmart.utc_to_local('occurred_at') ~ ' end' -%}
    {%- set steps = 'floor(' ~ liftmart.cast(liftmart.time_number(study, clock) ~ ' - ' ~ launch, 'number') ~ ' / ' ~ length ~ ')' -%}
    with digits as ({{ liftmart.select_numbers(10, 'n') }}),

    -- Local hours, days, or weeks from the weekday of `starts`, as far either way as the longest series that a study accepts.
    bounded as (
        select
            log_name,
            time_number,
            complete_from,
            complete_until,
            {%- for bound, plus in {'opens_at': 0, 'closes_at': length}.items() %}
            {%- set edge = liftmart.add_seconds(epoch, '(time_number + ' ~ plus ~ ') * ' ~ liftmart.time_unit(study)) %}
            case when is_date_only then {{ liftmart.local_to_utc(edge, zone) }} else {{ liftmart.local_to_utc(edge) }} end
                as {{ bound }}{{ ',' if loop.first }}
            {%- endfor %}
        from (
            select {{ launch }} + {{ length }} * (1000 * a.n + 100 * b.n + 10 * c.n + d.n - 5000) as time_number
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
            series_name,
            time_number,
            {{ liftmart.cast(liftmart.aggregate(study.aggregate, 'amount', none).sql if study.aggregate != 'distinct' else 'count(distinct amount)', 'number') }} as amount,
            count(*) as n_rows
        from (
            select
                {{ liftmart.series_name(study, inputs[1].sql) if study.get('by') else liftmart.cast(liftmart.literal(liftmart.series_of_impact(study)[0]), 'text') }} as series_name,
                {{ launch }} + {{ length }} * {{ liftmart.cast(steps, 'integer') }} as time_number,
                {{ inputs[0].sql }} as amount
            from {{ events }}
            inner join {{ spans }} using (log_name)
        ) as counted
        where amount is not null
        group by series_name, time_number
    ),

    totals as (
        select series_name, time_number, amount, n_rows from totals_read
        {%- if study.log in liftmart.partly_read_logs() %}
        {%- set read_from = liftmart.timestamp_of(liftmart.setting('logs')[study.log].scan.read_from) %}
        inner join periods using (time_number)
        where period_from >= {{ read_from }}

        union all

        -- A period that opens before what was read comes whole from the last run.
        select series_name, time_number, amount_counted, n_rows
        from {{ liftmart.previous('int_liftmart__impact_values') }} as unread
        inner join periods using (time_number)
        where study = {{ liftmart.literal(name) }} and period_from < {{ read_from }}
        {%- endif %}
    ),

    all_series as (
        select series_name from ({{ liftmart.select_named_series(study) }}) as named_series
        {%- if liftmart.finds_controls(study) %}
        union all
        select series_name from totals
        {%- endif %}
    )

    select
        series.series_name,
        series.n_series,
        periods.time_number,
        case when periods.is_complete then coalesce(totals.amount, 0) end as amount,
        totals.amount as amount_counted,
        coalesce(totals.n_rows, 0) as n_rows
    from periods
    cross join ({{ liftmart.select_found_series('all_series') }}) as series
    left join totals on series.series_name = totals.series_name and periods.time_number = totals.time_number
{%- endmacro %}
