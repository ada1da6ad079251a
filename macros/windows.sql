{# Each log's row of int_liftmart__log_spans, as SQL values, so that the warehouse sees constants. #}
{% macro spans() %}
    {% set relation = ref('int_liftmart__log_spans') %}
    {% set found = {} %}
    {% for row in (run_query(
        'select log_name, ' ~ liftmart.one_if('is_date_only') ~ ' as is_date_only, '
        ~ liftmart.to_epoch('complete_from') ~ ' as complete_from, '
        ~ liftmart.to_epoch('complete_until') ~ ' as complete_until, '
        ~ liftmart.one_if('expired_from is not null') ~ ' as has_expired, resolution_seconds, '
        ~ liftmart.past_whole('first_event_at', 3600) ~ ' as tick, untouched_inputs from ' ~ relation
    ) if execute and liftmart.setting('logs') else []) %}
        {% do found.update({row[0]: {
            'is_date_only': row[1] == 1,
            'complete_from': liftmart.fetched_time(row[2]),
            'complete_until': liftmart.fetched_time(row[3]),
            'has_expired': row[4] == 1,
            'resolution': row[5] | int,
            'tick': (row[6] or 0) | int,
            'untouched': row[7] or '',
            'zone': liftmart.setting('logs').get(row[0], {}).get('timezone'),
        }}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro fetched_time(microseconds) %}
    {{ return(liftmart.cast('null', 'timestamp') if microseconds is none else liftmart.from_epoch(microseconds | int)) }}
{% endmacro %}


{% macro outages_of(log) %}
    {% set found = [] %}
    {% for outage in liftmart.setting('logs', {}).get(log, {}).get('outages', []) %}
        {% do found.append({
            'from': liftmart.stated_time(outage.from),
            'until': liftmart.stated_time(outage.get('until', '9999-01-01')),
            'is_masked': outage.get('mask', false),
            'only': outage.get('only'),
            'selector': outage.get('only') and liftmart.selector(log, outage.only).input,
        }) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{#
    The only place that decides whether "no events" means zero. A span's end never passes as_of.
    An outage with `only` spares an input that shares no event with it.
#}
{% macro window_status(window_from, window_until, log, span, stopped_at, input=none) -%}
    case
        when not coalesce({{ window_until }} <= {{ span.complete_until }}, false) then 'immature'
        when {{ window_until }} > {{ stopped_at }} then 'log_gap'
        {% for outage in liftmart.outages_of(log)
            if not (input and outage.selector and input ~ '_in_' ~ outage.selector in span.get('untouched', '')) %}
        when {{ outage.from }} < {{ window_until }} and {{ outage.until }} > {{ window_from }}
            {% if outage.is_masked %}
            -- A mask may blank part of a window, but not most of it.
            and {{ liftmart.seconds_between(
                'greatest(' ~ outage.from ~ ', ' ~ window_from ~ ')', 'least(' ~ outage.until ~ ', ' ~ window_until ~ ')'
            ) }} > {{ liftmart.seconds_between(window_from, window_until) }} / 2
            {% endif %}
            then 'log_gap'
        {% endfor %}
        when not coalesce({{ window_from }} >= {{ span.complete_from }}, false)
            then '{{ 'expired' if span.get('has_expired') else 'log_gap' }}'
        else 'complete'
    end
{%- endmacro %}


{# Whether a log has a masked outage between two times, or at one. #}
{% macro is_masked(log, since, until=none) -%}
    (false
    {%- for mask in liftmart.outages_of(log) if mask.is_masked %}
        or {{ mask.from }} {{ '< ' ~ until if until else '<= ' ~ since }} and {{ mask.until }} > {{ since }}
    {%- endfor %})
{%- endmacro %}


{# Outcomes are measured from the trigger, if there is one. Covariates end at the first exposure. #}
{% macro anchor(window, relation) %}
    {% set assigned_at = relation ~ '.assigned_at' %}
    {% if window.opens < 0 and liftmart.has_earlier_exposures() %}
        {{ return(relation ~ '.first_exposed_at') }}
    {% elif window.opens < 0 or not liftmart.setting('experiments', {}).values() | selectattr('trigger') | list %}
        {{ return(assigned_at) }}
    {% endif %}
    {{ return('coalesce(' ~ relation ~ '.triggered_at, ' ~ assigned_at ~ ')') }}
{% endmacro %}


{#
    Elapsed time from the assignment, as the log's own clock would have written it. So an event just
    after it is never in the past. Against a date-only log, that is calendar days from its local day.
#}
{% macro window_bound(assigned_at, offset, span) %}
    {% if span and span.is_date_only %}
        {% set day = liftmart.local_day(assigned_at, span.get('zone')) %}
        {{ return(liftmart.local_to_utc(liftmart.add_seconds(day, offset), span.get('zone'))) }}
    {% elif span and span.get('resolution') %}
        {% set epoch = liftmart.to_epoch(assigned_at) %}
        {% set since_tick = 'mod(' ~ epoch ~ ' - ' ~ (span.tick if span.resolution == 3600 else 0) ~ ', ' ~ span.resolution * 1000000 ~ ')' %}
        {% set assigned_at = liftmart.from_epoch(epoch ~ ' - ' ~ since_tick) %}
    {% endif %}
    {{ return(liftmart.add_seconds(assigned_at, offset)) }}
{% endmacro %}


{# Days count from 0 in each window. Dates count from the noon before, so a clock change cannot merge two. #}
{% macro day_number(occurred_at, window, span) %}
    {% set lead = 43200 if span and span.is_date_only else window.opens % 86400 %}
    {% set elapsed = liftmart.to_epoch(occurred_at) ~ ' - ' ~ liftmart.to_epoch('cohort.' ~ window.from) ~ ' + ' ~ lead * 1000000 %}
    {{ return(liftmart.quotient('(' ~ elapsed ~ ')', 86400000000)) }}
{% endmacro %}


{# Late triggers would keep changing a fixed experiment after its single look. #}
{% macro trigger_deadline(trigger) %}
    {% set experiment = liftmart.setting('experiments')[trigger.experiment] %}
    {% set limits = [liftmart.stated_time('9999-01-01')] %}
    {% if experiment.get('ends') %}
        {% do limits.append(liftmart.add_seconds(liftmart.stated_time(experiment.ends), liftmart.seconds(trigger.get('grace', '7d')))) %}
    {% endif %}
    {% if experiment.get('stopped') %}
        {% do limits.append(liftmart.stated_time(experiment.stopped)) %}
    {% endif %}
    {{ return(liftmart.extreme('least', limits)) }}
{% endmacro %}


{% macro extreme(function, values) %}
    {% set values = values | unique(case_sensitive=true) | list %}
    {{ return(values[0] if values | length == 1 else function ~ '(' ~ values | join(', ') ~ ')') }}
{% endmacro %}
