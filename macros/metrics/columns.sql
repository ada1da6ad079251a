{#
    The metric columns of experiment_profiles. Each has:

    term          outcome, denominator, or steps for how far a profile came in a funnel
    ending        none for what follows assignment, and for a past the end of its name
    readings      the input and the window of each stream of events that it rests on
    leaves        the measured columns that it is worked out from. None if it is measured itself
    is_measured   false if no experiment needs it now
#}
{% macro metric_columns() %}
    {% set metrics, by_metric, columns = liftmart.setting('metrics', {}), {}, [] %}
    {% set idle = liftmart.setting('unused_metrics', []) + liftmart.setting('idle_metrics', []) %}
    {% for name in metrics %}
        {% do liftmart.add_columns_of(name, metrics, idle, by_metric) if name not in by_metric %}
    {% endfor %}
    {% for name in metrics.items() | rejectattr('1.numerator') | map('first') | list + metrics.items() | selectattr('1.numerator') | map('first') | list %}
        {% do columns.extend(by_metric[name]) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# A metric's parts are added before it. #}
{% macro add_columns_of(name, metrics, idle, by_metric) %}
    {% set metric = metrics[name] %}
    {% for part in liftmart.parts_of(metric) if part not in by_metric %}
        {% do liftmart.refuse('metrics.' ~ name, 'there is no metric ' ~ part ~ '.') if part not in metrics %}
        {% do liftmart.add_columns_of(part, metrics, idle, by_metric) %}
    {% endfor %}
    {% set shared = {
        'metric': name, 'metric_sql': liftmart.quoted(name), 'is_measured': name not in idle, 'term': 'outcome',
        'at_least': metric.get('at_least'), 'cap': metric.get('cap'), 'readings': [], 'leaves': none, 'ending': none,
    } %}
    {% set make = liftmart.ratio_columns if metric.get('numerator') else liftmart.formula_columns if metric.get('formula')
        else liftmart.given_columns if metric.get('column') else liftmart.log_columns %}
    {% do by_metric.update({name: []}) %}
    {% for own in make(name, metric, by_metric) %}
        {% set column = dict(shared, **own) %}
        {% set is_past = column.ending is not none %}
        {% set column_name = 'pre_' ~ column.stem ~ column.ending if is_past else column.stem %}
        {% do column.update(name=column_name, sql=liftmart.quoted(column_name), is_past=is_past, stretch=by_metric[name] | selectattr('stem', 'eq', column.stem) | list | length) %}
        {% do column.update(kind='number' if column.cap else 'integer' if column.at_least is not none else column.kind) %}
        {% do by_metric[name].append(column) %}
    {% endfor %}
{% endmacro %}


{% macro parts_of(metric) %}
    {{ return(liftmart.formula_of(metric).weights | list if metric.get('formula') else [metric.numerator, metric.denominator] if metric.get('numerator') else []) }}
{% endmacro %}


{% macro given_columns(name, metric, by_metric) %}
    {% set columns, is_as_given = [], metric.get('at_least') is none and not metric.get('cap') %}
    {% for attribute, ending, column in [(metric.column, none, name), (metric.get('pre_column'), '', 'pre_' ~ name)] if attribute %}
        {% do columns.append({
            'stem': name, 'ending': ending, 'kind': 'number', 'attribute': attribute,
            'is_attribute': is_as_given and attribute | lower == column | lower,
        }) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# A mean is a ratio of a sum and a count. A quantile of events has no value for a profile, which only counts them. #}
{% macro log_columns(name, metric, by_metric) %}
    {% set columns, inputs = [], [] %}
    {% for step in metric.get('steps') or [metric] %}
        {% do inputs.append(liftmart.input_of(step)) %}
    {% endfor %}
    {% set stems = [('_events', 'outcome', 'count')] if metric.get('event_quantile')
        else [('', 'outcome', none), ('_steps', 'steps', none)] if metric.get('steps')
        else [('_numerator', 'outcome', 'sum'), ('_denominator', 'denominator', 'count')] if metric.aggregate == 'mean'
        else [('', 'outcome', metric.aggregate)] %}
    {% for ending, length in [(none, none)] + ([] if metric.get('event_quantile') else liftmart.pasts_of(metric)) %}
        {% set readings = [] %}
        {% for input in inputs %}
            {% do readings.append({'input': input, 'window': liftmart.window_of(metric, input, length)}) %}
        {% endfor %}
        {% for stem, term, aggregate in stems if ending is none or term != 'steps' %}
            {% do columns.append({
                'stem': name ~ stem, 'ending': ending, 'term': term, 'readings': readings, 'aggregate': aggregate,
                'is_funnel': not aggregate,
                'kind': 'integer' if aggregate in [none, 'count', 'any', 'distinct', 'active_days'] else 'number',
            }) %}
        {% endfor %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# The ending and the length in seconds of each of a metric's pasts. A lookback adds itself and its half. #}
{% macro pasts_of(metric) %}
    {% set own = liftmart.seconds(metric.get('window', '7d') | replace('experiment', '7d')) %}
    {% set pasts, longest = [('', own)], liftmart.seconds(metric.lookback) // 86400 if metric.get('lookback') else 0 %}
    {% for days in [longest // 2, longest] if days * 86400 > own %}
        {% do pasts.append(('_' ~ days ~ 'd', days * 86400)) %}
    {% endfor %}
    {{ return(pasts) }}
{% endmacro %}


{# A formula has the pasts that all its parts have. #}
{% macro formula_columns(name, metric, by_metric) %}
    {% set formula, columns = liftmart.formula_of(metric), [] %}
    {% for ending in by_metric[formula.weights | first] | selectattr('term', 'eq', 'outcome') | map(attribute='ending') %}
        {% set addends, leaves = [], [] %}
        {% for part, weight in formula.weights.items() %}
            {% for column in by_metric[part] if column.term == 'outcome' and column.ending == ending %}
                {% do addends.append({'weight': weight, 'column': column}) %}
                {% do leaves.extend(column.leaves or [column]) %}
            {% endfor %}
        {% endfor %}
        {% do columns.append({
            'stem': name, 'ending': ending, 'kind': 'number', 'addends': addends, 'constant': formula.constant,
            'leaves': leaves, 'readings': leaves | sum('readings', []),
        }) if addends | length == formula.weights | length %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# Each of the two is known where both are, and so rests on all that either does. #}
{% macro ratio_columns(name, metric, by_metric) %}
    {% set parts, columns = [by_metric[metric.numerator][0], by_metric[metric.denominator][0]], [] %}
    {% set leaves = (parts[0].leaves or parts[:1]) + (parts[1].leaves or parts[1:]) %}
    {% for stem, term in [('_numerator', 'outcome'), ('_denominator', 'denominator')] %}
        {% set part = parts[loop.index0] %}
        {% do columns.append({
            'stem': name ~ stem, 'term': term, 'kind': part.kind, 'part': part, 'leaves': leaves, 'readings': leaves | sum('readings', []),
            'cap': (metric.get('cap') or part.cap) if part.at_least is none else none,
        }) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# The columns whose published values may stand, because their log has expired. A quantile of events needs the events. #}
{% macro keepable_columns(columns) %}
    {% set found, expired, metrics = [], liftmart.setting('expired_logs', []), liftmart.setting('metrics', {}) %}
    {% set published = liftmart.columns_of(liftmart.published('experiment_profiles')) if expired else [] %}
    {% for column in columns
        if expired and column.is_measured and liftmart.find_column(published, column.name) and not metrics[column.metric].get('event_quantile') %}
        {% set windows = column.readings | selectattr('input.log', 'in', expired) | map(attribute='window.name') | unique | list %}
        {% do found.extend([dict(column, windows=windows)] if windows else []) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
