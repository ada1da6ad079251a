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
    {%- set series = liftmart.series_name(study, liftmart.read_text(liftmart.source_column(source, study.by))) -%}
    select
        {{ series }} as series_name,
        {{ time }} as given_time,
        {{ row_key }} as row_key,
        {{ liftmart.read_number(source, liftmart.source_column(source, study.value)) }} as amount
    from {{ source.relation }} as raw
    where {{ series }} is not null
    {%- else -%}
    {%- set names = liftmart.series_of_impact(study) -%}
    select
        series.series_name,
        wide.given_time,
        wide.row_key,
        case series.series_name
            {% for name in names %}
            when {{ liftmart.literal(name) }} then wide.amount_{{ loop.index0 }}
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
    cross join ({{ liftmart.select_named_series(study) }}) as series
    {%- endif -%}
{%- endmacro %}


{# Each distinct row once, with its copies, its period and its second of the local day, which hours have no use for. #}
{% macro select_source_rows(study, source) -%}
    with counted_rows as (
        select series_name, given_time, amount, count(*) as n_copies
        from ({{ liftmart.select_source_values(study, source) }}) as given
        group by series_name, given_time, amount, row_key
    ),

    distinct_rows as (
        {%- if liftmart.finds_controls(study) %}
        select counted_rows.*, series.n_series
        from counted_rows
        inner join ({{ liftmart.select_found_series('counted_rows') }}) as series on counted_rows.series_name = series.series_name
        {%- else %}
        select *, {{ liftmart.cast(liftmart.series_of_impact(study) | length, 'integer') }} as n_series from counted_rows
        {%- endif %}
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
        {{ liftmart.cast('floor(seconds / ' ~ liftmart.time_unit(study) ~ ')', 'integer') }} as time_number,
        {{ liftmart.cast('0' if liftmart.is_hourly(study) else 'floor(seconds - 86400 * floor(seconds / 86400))', 'integer') }} as second_of_day
    from clocked
    {% else %}
    select *, given_time as time_number, {{ liftmart.cast('0', 'integer') }} as second_of_day
    from distinct_rows
    {% endif %}
{%- endmacro %}
