{# The one accessor for the `liftmart` var, and the views of it that models loop over. #}

{% macro setting(key, default=none) %}
    {{ return(var('liftmart').get(key) or default) }}
{% endmacro %}


{% macro seconds(duration) %}
    {% set units = {'s': 1, 'm': 60, 'h': 3600, 'd': 86400, 'w': 604800} %}
    {% set parts = modules.re.fullmatch('(\\d+) ?([smhdw])', duration | string) %}
    {% if not parts %}
        {% do liftmart.refuse(duration ~ ' is not a duration. Write one like 6h or 7d.') %}
    {% endif %}
    {{ return(parts[1] | int * units[parts[2]]) }}
{% endmacro %}


{#
    Windows are named by their bounds, so metrics that share one share its columns. Where an outage
    holds for only some of a log's rows, each `input` has windows of its own.
#}
{% macro window_of(log, opens, closes, input) %}
    {% set input = input if liftmart.setting('logs', {}).get(log, {}).get('outages', []) | selectattr('only') | list else none %}
    {% set bounds = [] %}
    {% for offset in [opens, closes] %}
        {% set size = (offset | abs) // 86400 ~ 'd' if offset % 86400 == 0 else (offset | abs) ~ 's' %}
        {% do bounds.append(('minus_' if offset < 0 else '') ~ size) %}
    {% endfor %}
    {% set is_plain = modules.re.fullmatch('[a-z0-9_]{1,16}', log) %}
    {% set name = 'liftmart_' ~ (log if is_plain else local_md5(log)[:8]) ~ '_' ~ bounds | join('_to_') ~ ('_' ~ input[-6:] if input else '') %}
    {{ return({
        'log': log,
        'name': name,
        'input': input,
        'opens': opens,
        'closes': closes,
        'from': name ~ '_from',
        'until': name ~ '_until',
        'status': name ~ '_status',
    }) }}
{% endmacro %}


{# Each log metric is measured twice: as the outcome, and before assignment as its covariate. #}
{% macro windows_of(metric) %}
    {% set delay = liftmart.seconds(metric.get('delay', '0d')) %}
    {% set length = liftmart.seconds(metric.get('window', '7d')) %}
    {% set input = liftmart.event_reader('', metric).input %}
    {{ return([liftmart.window_of(metric.log, delay, delay + length, input), liftmart.window_of(metric.log, -length, 0, input)]) }}
{% endmacro %}


{% macro log_metrics() %}
    {% set found = [] %}
    {% for name, metric in liftmart.setting('metrics', {}).items() if metric.get('log') %}
        {% set outcome, past = liftmart.windows_of(metric) %}
        {% do found.append(dict(
            metric,
            name=name,
            input=liftmart.event_reader(name, metric).input,
            measures=[
                {'column': liftmart.quoted(name), 'window': outcome},
                {'column': liftmart.quoted('pre_' ~ name), 'window': past},
            ],
        )) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro column_metrics() %}
    {% set found = [] %}
    {% for name, metric in liftmart.setting('metrics', {}).items() if metric.get('column') %}
        {% do found.append(dict(metric, name=name)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro ratio_metrics() %}
    {% set found = [] %}
    {% for name, metric in liftmart.setting('metrics', {}).items() if metric.get('numerator') %}
        {% do found.append(dict(metric, name=name)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro triggers() %}
    {% set found = [] %}
    {% for name, experiment in liftmart.setting('experiments', {}).items() if experiment.get('trigger') %}
        {% set reader = liftmart.event_reader('the trigger of ' ~ name, experiment.trigger) %}
        {% do found.append(dict(experiment.trigger, experiment=name, input=reader.input, reader=reader)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Whether a unit may have met the treatment before the assignment that is analysed. #}
{% macro has_earlier_exposures() %}
    {% for experiment in liftmart.setting('experiments', {}).values()
        if experiment.get('starts') or experiment.get('phases') or experiment.get('cluster') %}
        {{ return(true) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# Whether an attribute comes from a profiles table that people may have joined after assignment. #}
{% macro is_undated(attribute) %}
    {{ return(attribute | lower in liftmart.setting('profiles', {}).get('undated', [])) }}
{% endmacro %}


{% macro listed_metrics(experiment) %}
    {{ return(experiment.get('primary', []) + experiment.get('secondary', []) + experiment.get('guardrails', [])) }}
{% endmacro %}


{% macro windows() %}
    {% set found = [] %}
    {% for metric in liftmart.setting('metrics', {}).values() if metric.get('log') %}
        {% do found.extend(liftmart.windows_of(metric)) %}
    {% endfor %}
    {{ return(found | unique(attribute='status') | list) }}
{% endmacro %}


{# Events carry each log's `completeness_by` columns by position: group_1, group_2, ... #}
{% macro group_columns() %}
    {% set sizes = [0] %}
    {% for log in liftmart.setting('logs', {}).values() %}
        {% do sizes.append(log.get('completeness_by', []) | length) %}
    {% endfor %}
    {% set names = [] %}
    {% for position in range(sizes | max) %}
        {% do names.append('group_' ~ loop.index) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{# The command line shows messages with this prefix as bad input, without dbt's context. #}
{% macro refuse(message) %}
    {% do exceptions.raise_compiler_error('Unreadable input: ' ~ message) %}
{% endmacro %}
