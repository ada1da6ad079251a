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
                -- A mask may blank part of a window, but not most of it.
                and not (outage.is_masked and {{ liftmart.seconds_between(
                    'greatest(outage.outage_from, ' ~ window_from ~ ')', 'least(outage.outage_until, ' ~ window_until ~ ')'
                ) }} <= {{ liftmart.seconds_between(window_from, window_until) }} / 2)
        ) then 'log_gap'
        else 'complete'
    end
{%- endmacro %}


{# Whether a log has a masked outage between two times, or at one. #}
{% macro is_masked(log_name, since, until=none) -%}
    exists (
        select 1 from {{ ref('stg_liftmart__outages') }} as mask
        where mask.is_masked
            and mask.log_name = {{ log_name }}
            and mask.outage_from {{ '< ' ~ until if until else '<= ' ~ since }}
            and mask.outage_until > {{ since }}
    )
{%- endmacro %}


{# Outcomes are measured from the trigger, if there is one. Covariates always end at assignment. #}
{% macro anchor(window, relation) %}
    {% set assigned_at = relation ~ '.assigned_at' %}
    {{ return(assigned_at if window.opens < 0 else 'coalesce(' ~ relation ~ '.triggered_at, ' ~ assigned_at ~ ')') }}
{% endmacro %}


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


{# Late triggers would keep changing a fixed experiment after its single look. #}
{% macro trigger_deadline(trigger) %}
    {% set experiment = liftmart.setting('experiments')[trigger.experiment] %}
    {% set limits = [liftmart.cast("'9999-01-01'", 'timestamp')] %}
    {% if experiment.get('ends') %}
        {% do limits.append(liftmart.add_seconds(liftmart.stated_time(experiment.ends), liftmart.seconds(trigger.get('grace', '7d')))) %}
    {% endif %}
    {% if experiment.get('stopped') %}
        {% do limits.append(liftmart.stated_time(experiment.stopped)) %}
    {% endif %}
    {{ return('least(' ~ limits | join(', ') ~ ')') }}
{% endmacro %}
