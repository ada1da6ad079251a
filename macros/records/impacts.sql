{# What impact studies read from the logs. #}
{% macro impact_readers() %}
    {% set found = [] %}
    {% for name, study in liftmart.setting('impacts', {}).items() if study.get('log') %}
        {% do found.extend(liftmart.readers_of_impact(name, study)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# The value that is aggregated, and then any label that splits it into series. #}
{% macro readers_of_impact(name, study) %}
    {% set found = [liftmart.event_reader('impacts.' ~ name, study)] %}
    {% if study.get('by') %}
        {% do found.append(liftmart.event_reader('impacts.' ~ name, dict(study, value=study.by), 'text')) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}


{% macro series_of_impact(study) %}
    {{ return([study.get('response') or study.log] + study.get('controls', [])) }}
{% endmacro %}


{% macro select_each(values, name) -%}
    {% for value in values %}
    {{ 'union all' if not loop.first }} select {{ value }} as {{ name }}
    {% endfor %}
{%- endmacro %}


{# A series' position in the study, from its label. NULL for a label that the study leaves out. #}
{% macro series_number(study, label) -%}
    case {{ label }}
        {% for series in liftmart.series_of_impact(study) %}
        when {{ liftmart.literal(series) }} then {{ loop.index0 }}
        {% endfor %}
    end
{%- endmacro %}


{# Days since 1970, of a time on the local clock. #}
{% macro days_since_1970(clock) %}
    {{ return(liftmart.cast('floor(' ~ liftmart.seconds_since_1970(clock) ~ ' / 86400)', 'integer')) }}
{% endmacro %}


{% macro has_dates(study) %}
    {{ return(not modules.re.fullmatch('-?\\d+', study.starts | string) or 19000101 <= study.starts | int <= 21001231) }}
{% endmacro %}


{# A whole number or a time in UTC, as `starts` is. #}
{% macro read_period(source, column, study) %}
    {% set text = liftmart.trimmed(column) %}
    {% if not liftmart.has_dates(study) %}
        {{ return(liftmart.or_refuse(
            source, column, liftmart.try_cast(liftmart.without(text, '[.]0+$'), 'integer'), 'integer',
            'is not a whole number, as starts is. Write both as dates, or both as whole numbers.'
        )) }}
    {% elif column.kind == 'text' and not source.get('time_format') %}
        {% set day = 'case when ' ~ liftmart.matches(text, '[0-9]{4}-[0-9]{1,2}') ~ " then '-01' else '' end" %}
        {% set column = dict(column, sql='(' ~ text ~ ' || ' ~ day ~ ')') %}
    {% endif %}
    {% set time = liftmart.read_time(source, column) %}
    {% if not source.get('timezone') %}
        {{ return(time) }}
    {% endif %}
    {# A bare date names its period, and the source's own zone must not move it to the day before. #}
    {% set date = liftmart.read_time(dict(source, timezone=liftmart.setting('timezone', 'UTC')), column) %}
    {{ return('case when ' ~ liftmart.is_written_as_date(source, column) ~ ' then ' ~ date ~ ' else ' ~ time ~ ' end') }}
{% endmacro %}


{# A wide or a long source, as a row for each of its values. Identical rows share a row_key. #}
{% macro select_source_values(study, source) -%}
    {%- set time = liftmart.read_period(source, liftmart.source_column(source, study.time), study) -%}
    {%- set cells = [] -%}
    {%- for column in source.columns if study.get('aggregate') -%}
        {%- do cells.append('coalesce(' ~ liftmart.cast(column.sql, 'text') ~ ", '')") -%}
    {%- endfor -%}
    {%- set row_key = liftmart.hash_of(cells) if cells else '0' -%}
    {%- if study.get('by') -%}
    {%- set series = liftmart.series_number(study, liftmart.read_text(liftmart.source_column(source, study.by))) -%}
    select
        {{ series }} as series_number,
        {{ time }} as given_time,
        {{ row_key }} as row_key,
        {{ liftmart.read_number(source, liftmart.source_column(source, study.value)) }} as amount
    from {{ source.relation }} as raw
    where {{ series }} is not null
    {%- else -%}
    {%- set names = liftmart.series_of_impact(study) -%}
    select
        series.series_number,
        wide.given_time,
        wide.row_key,
        case series.series_number
            {% for name in names %}
            when {{ loop.index0 }} then wide.amount_{{ loop.index0 }}
            {% endfor %}
        end as amount
    from (
        select
            {% for name in names %}
            {{ liftmart.read_number(source, liftmart.source_column(source, name)) }} as amount_{{ loop.index0 }},
            {% endfor %}
            {{ time }} as given_time,
            {{ row_key }} as row_key
        from {{ source.relation }} as raw
    ) as wide
    cross join ({{ liftmart.select_each(range(names | length), 'series_number') }}) as series
    {%- endif -%}
{%- endmacro %}


{# Each distinct row once, with its copies, its period and its second of the local day. #}
{% macro select_source_rows(study, source) -%}
    with distinct_rows as (
        select series_number, given_time, amount, count(*) as n_copies
        from ({{ liftmart.select_source_values(study, source) }}) as given
        group by series_number, given_time, amount, row_key
    )
    {% if liftmart.has_dates(study) %}
    {% set utc = liftmart.seconds_since_1970('given_time') %}
    , clocked as (
        select
            distinct_rows.*,
            -- Times that are all midnight in UTC are dates, which no zone may move to the day before.
            case
                when clock.latest = 0 then {{ utc }}
                else {{ liftmart.seconds_since_1970(liftmart.utc_to_local('given_time')) }}
            end as seconds
        from distinct_rows
        cross join (select max({{ utc }} - 86400 * floor({{ utc }} / 86400)) as latest from distinct_rows) as clock
    )
    select
        *,
        {{ liftmart.cast('floor(seconds / 86400)', 'integer') }} as time_number,
        {{ liftmart.cast('floor(seconds - 86400 * floor(seconds / 86400))', 'integer') }} as second_of_day
    from clocked
    {% else %}
    select *, given_time as time_number, {{ liftmart.cast('0', 'integer') }} as second_of_day
    from distinct_rows
    {% endif %}
{%- endmacro %}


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
