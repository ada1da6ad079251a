{#
    Every log's events. Typed logs are read where they are, and these spare reading all of them:

    is_new         only the files that the last run had not seen
    since, until   at least the events between these times
    keys           at least the events whose liftmart_key is in this relation
#}
{% macro select_logs(is_new=false, since=none, until=none, keys=none) -%}
    select * from {{ ref('stg_liftmart__parsed_events') }}
    {% for name, log in liftmart.setting('logs', {}).items() if not liftmart.is_all_text(log) %}
    union all
    {{ liftmart.select_events(name, {'is_new': is_new, 'since': since, 'until': until, 'keys': keys}) }}
    {% endfor %}
{%- endmacro %}


{# What a run at as_of could have seen. An event with no time stays, for the guard to count. #}
{% macro is_visible() -%}
    (
        (occurred_at is null or occurred_at <= {{ liftmart.as_of() }})
        and (ingested_at is null or ingested_at <= {{ liftmart.as_of() }})
    )
{%- endmacro %}


{# The visible events, each once. Repeats are few, so setting them aside beats ranking every event. #}
{% macro select_distinct_events(since=none, until=none) -%}
    {%- set repeats = ref('int_liftmart__repeated_events') -%}
    {%- set columns = (
        ['log_name', 'event_id', 'profile_id', 'occurred_at', 'ingested_at']
        + liftmart.group_columns() + liftmart.event_inputs() | map(attribute='input') | list
    ) | join(', ') -%}
    select {{ columns }}
    from ({{ liftmart.select_logs(since=since, until=until) }}) as events
    {{ liftmart.where_not_in(repeats, 'events', 'liftmart_key') }} and {{ liftmart.is_visible() }}

    union all

    select {{ columns }}
    from {{ repeats }}
    where copy_number = 1
{%- endmacro %}


{# The columns that int_liftmart__log_counts is grouped by, other than is_visible. #}
{% macro count_cells() %}
    {% set cells = {'log_name': 'log_name'} %}
    {% for group in liftmart.group_columns() %}
        {% do cells.update({group: group}) %}
    {% endfor %}
    {{ return(dict(
        cells,
        occurred_hour=liftmart.start_of_hour('occurred_at'),
        delay_hours=liftmart.cast('ceil(' ~ liftmart.seconds_between('occurred_at', 'ingested_at') ~ ' / 3600)', 'integer'),
    )) }}
{% endmacro %}


{# The distinct events, from only the dates that a complete window of this run needs. #}
{% macro select_events_in_use() -%}
    {%- set in_use = ref('int_liftmart__windows_in_use') -%}
    {%- set to_build = liftmart.experiments_to_build() -%}
    {%- set bounds = run_query(
        'select ' ~ liftmart.to_epoch('min(window_from)') ~ ' as since, ' ~ liftmart.to_epoch('max(window_until)') ~ ' as until_then'
        ~ ' from ' ~ in_use ~ " where status = 'complete' and experiment_id in (" ~ liftmart.literals(to_build) ~ ')'
    )[0] if execute and liftmart.windows() else [none, none] -%}
    {{ liftmart.select_distinct_events(liftmart.fetched_time(bounds[0]), liftmart.fetched_time(bounds[1])) }}
{%- endmacro %}
