{#
    The only place that decides whether "no events" means zero.
    `span` is the log's row of int_liftmart__log_spans, whose end never passes as_of.
#}
{% macro window_status(window_from, window_until, span, stopped_at, outages) -%}
    case
        when not coalesce({{ window_until }} <= {{ span }}.complete_until, false) then 'immature'
        when not coalesce({{ window_from }} >= {{ span }}.complete_from, false) then 'log_gap'
        when {{ window_until }} > {{ stopped_at }} then 'log_gap'
        when exists (
            select 1 from {{ outages }} as outage
            where outage.log_name = {{ span }}.log_name
                and outage.outage_from < {{ window_until }}
                and outage.outage_until > {{ window_from }}
        ) then 'log_gap'
        else 'complete'
    end
{%- endmacro %}


{# Elapsed time from the assignment; against a date-only log, calendar days from its local day. #}
{% macro window_bound(assigned_at, offset, span) -%}
    case
        when {{ span }}.is_date_only
            then {{ liftmart.local_to_utc(liftmart.add_seconds(liftmart.local_day(assigned_at), offset)) }}
        else {{ liftmart.add_seconds(assigned_at, offset) }}
    end
{%- endmacro %}


{# Dates are counted from the noon before, so that a clock change cannot merge two of them. #}
{% macro day_number(assigned_at, occurred_at, window, span) -%}
    floor(case
        when {{ span }}.is_date_only
            then {{ liftmart.seconds_between('windows.' ~ window.from, occurred_at) }} + 43200
        else {{ liftmart.seconds_between(assigned_at, occurred_at) }}
    end / 86400)
{%- endmacro %}
