{#
    A window in seconds from its anchor: the outcome's, or a past of that length. One that lasts as long as
    its experiment has no `closes`. Metrics share a window where their bounds agree, unless an outage
    holds for only some of the log's rows: then each input has its own.
#}
{% macro window_of(metric, input, past) %}
    {% set length = metric.get('window', '7d') %}
    {% set opens = -past if past else liftmart.seconds(metric.get('delay', '0d')) %}
    {% set closes = 0 if past else none if length == 'experiment' else opens + liftmart.seconds(length) %}
    {% set is_own = liftmart.setting('logs', {}).get(input.log, {}).get('outages', []) | selectattr('only') | list %}
    {% set words = [input.log if modules.re.fullmatch('[a-z0-9_]{1,16}', input.log) else local_md5(input.log)[:8]] %}
    {% for offset in [opens, closes] if offset is not none %}
        {% set size = (offset | abs) // 86400 ~ 'd' if offset % 86400 == 0 else (offset | abs) ~ 's' %}
        {% do words.append(('from_' if loop.first else 'to_') ~ ('minus_' if offset < 0 else '') ~ size) %}
    {% endfor %}
    {{ return({
        'name': 'in_' ~ words | join('_') ~ ('_to_the_end' if closes is none else '') ~ ('_' ~ input.name[-6:] if is_own else ''),
        'opens': opens,
        'closes': closes,
        'log': input.log,
    }) }}
{% endmacro %}


{% macro windows_of(columns) %}
    {% set readings = [] %}
    {% for column in columns if column.is_measured %}
        {% do readings.extend(column.readings) %}
    {% endfor %}
    {{ return(readings | map(attribute='window') | unique(attribute='name') | list) }}
{% endmacro %}


{# The zone of a row's log decides what its dates mean. `convert` is a macro of a time and a zone. #}
{% macro in_log_zone(convert, time) -%}
    {%- set zoned = liftmart.setting('logs', {}).items() | selectattr('1.timezone') | list -%}
    {%- for name, log in zoned -%}
        {{ 'case' if loop.first }} when log_name = {{ liftmart.literal(name) }} then {{ convert(time, log.timezone) }}{{ ' else ' if loop.last }}
    {%- endfor -%}
    {{ convert(time) }}{{ ' end' if zoned }}
{%- endmacro %}


{% macro local_midnight(time, zone=none) %}
    {{ return(liftmart.local_to_utc(liftmart.local_day(time, zone), zone)) }}
{% endmacro %}


{# A time as a log's own clock would have written it, from the columns of int_liftmart__log_spans. #}
{% macro on_log_clock(time) -%}
    {%- set epoch = liftmart.to_epoch(time) -%}
    case
        when is_date_only then {{ liftmart.in_log_zone(liftmart.local_midnight, time) }}
        when resolution_seconds = 0 then {{ time }}
        else {{ liftmart.from_epoch(epoch ~ ' - mod(' ~ epoch ~ ' - tick_offset, resolution_seconds * 1000000)') }}
    end
{%- endmacro %}


{# A window's bound. Against a log of dates it counts calendar days, and going by noon keeps a clock change out of that. #}
{% macro bound_after(anchor, seconds) -%}
    case
        when is_date_only then {{ liftmart.in_log_zone(liftmart.local_midnight, liftmart.add_seconds(anchor, seconds ~ ' + 43200')) }}
        else {{ liftmart.add_seconds(anchor, seconds) }}
    end
{%- endmacro %}


{# An anchor in microseconds, to count days from. A date counts from the noon before, so that a clock change moves no event. #}
{% macro origin_of(anchor) -%}
    {{ liftmart.to_epoch(anchor) }} - case when is_date_only then 43200000000 else 0 end
{%- endmacro %}


{# The earlier of two times, or the one that is known. Warehouses differ on what least() makes of NULL. #}
{% macro earlier(one, other) -%}
    case when {{ other }} < {{ one }} then {{ other }} else coalesce({{ one }}, {{ other }}) end
{%- endmacro %}


{# Whether a ledger row of this time can enrol anyone. The query has cfg_liftmart__experiments as `experiments`. #}
{% macro is_in_enrolment(time) -%}
    (
        coalesce({{ time }} >= experiments.starts_at, true)
        and coalesce({{ time }} < experiments.ends_at, true)
        -- Later rows come from the rollout, which is no part of the experiment.
        and coalesce({{ time }} < experiments.stopped_at, true)
        and coalesce(coalesce({{ time }}, experiments.starts_at) <= {{ liftmart.as_of() }}, true)
    )
{%- endmacro %}
