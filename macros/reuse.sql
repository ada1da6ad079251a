{# A table that the last run left, where its rows may be reused. Plain dbt has none, so it builds everything. #}
{% macro previous(model) %}
    {{ return(liftmart.setting('previous', {}).get(model)) }}
{% endmacro %}


{# The same for what no source can give again, so that a full refresh has these too. #}
{% macro published(model) %}
    {{ return(liftmart.setting('published', {}).get(model)) }}
{% endmacro %}


{# Logs that have only gained files since the last run, which are listed under `new_files`. #}
{% macro appended_logs() %}
    {{ return(liftmart.setting('logs', {}).items() | selectattr('1.new_files', 'defined') | map('first') | list) }}
{% endmacro %}


{% macro are_all_appended() %}
    {{ return(liftmart.appended_logs() | length == liftmart.setting('logs', {}) | length) }}
{% endmacro %}


{# What the last run found in the older files of those logs, to add to a query of the new ones. #}
{% macro union_earlier_rows(model) %}
    {% if liftmart.appended_logs() %}
        union all
        select * from {{ liftmart.previous(model) }} as earlier
        where log_name in ({{ liftmart.literals(liftmart.appended_logs()) }})
    {% endif %}
{% endmacro %}


{# Logs in partitioned tables, whose `scan` says how much of them this run reads. #}
{% macro partitioned_logs() %}
    {{ return(liftmart.setting('logs', {}).items() | selectattr('1.scan', 'defined') | map('first') | list) }}
{% endmacro %}


{# Those of them that are read from some time on. What lies before that comes from the last run. #}
{% macro partly_read_logs() %}
    {{ return(liftmart.setting('logs', {}).items() | selectattr('1.scan', 'defined') | selectattr('1.scan.read_from') | map('first') | list) }}
{% endmacro %}


{# One of the times in the `scan` of a row's log, or NULL. #}
{% macro scan_time(key) -%}
    case log_name
        {%- for name in liftmart.partitioned_logs() %}
        when {{ liftmart.literal(name) }} then {{ liftmart.timestamp_of(liftmart.setting('logs')[name].scan[key]) }}
        {%- endfor %}
        when '' then {{ liftmart.timestamp_of(none) }}
    end
{%- endmacro %}


{#
    The last run's rows from before the time at which this run starts to read their log.
    `columns` are named, since a server adds new ones at the end of a published table.
#}
{% macro union_unread_rows(model, time, columns) %}
    {% if liftmart.partly_read_logs() %}
        union all
        select {{ columns }} from {{ liftmart.previous(model) }} as unread
        where {{ time }} < {{ liftmart.scan_time('read_from') }}
    {% endif %}
{% endmacro %}


{#
    Two columns of a query, as constants. This is the one place where an answer is pasted into SQL:
    a warehouse skips files and partitions only for a time that it knows before the query starts.
#}
{% macro time_range(since, until, rows) %}
    {% set found = run_query(
        'select ' ~ liftmart.to_epoch('min(' ~ since ~ ')') ~ ' as earliest, '
        ~ liftmart.to_epoch('max(' ~ until ~ ')') ~ ' as latest from ' ~ rows
    )[0] if execute and liftmart.setting('logs') else [none, none] %}
    {{ return({'since': liftmart.from_epoch((found[0] or 0) | int), 'until': liftmart.from_epoch((found[1] or 0) | int)}) }}
{% endmacro %}
