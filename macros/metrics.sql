{#
    The metric columns of experiment_profiles. A metric on a log has two, for its outcome and its
    past, and a ratio has one for each part. `is_measured` is false if no experiment needs it now.
#}
{% macro metric_columns() %}
    {% set metrics, columns = liftmart.setting('metrics', {}), {} %}
    {% set idle = liftmart.setting('unused_metrics', []) + liftmart.setting('idle_metrics', []) %}
    {% for name, metric in metrics.items() if not metric.get('numerator') %}
        {% set input = liftmart.input_of(metric) if metric.get('log') else none %}
        {% set is_whole = metric.get('at_least') is not none or metric.get('aggregate') in ['count', 'any', 'distinct', 'active_days'] %}
        {% for column in [name] + (['pre_' ~ name] if input or metric.get('pre_column') else []) %}
            {% set attribute = metric.get('column' if loop.first else 'pre_column') %}
            {% set is_attribute = (attribute or '') | lower == column | lower and metric.get('at_least') is none and not metric.get('cap') %}
            {% do columns.update({column: {
                'name': column,
                'sql': liftmart.quoted(column),
                'metric': name,
                'metric_sql': liftmart.quoted(name),
                'is_past': not loop.first,
                'is_attribute': is_attribute,
                'is_measured': name not in idle,
                'kind': 'integer' if is_whole and not metric.get('cap') else 'number',
                'input': input,
                'window': liftmart.window_of(metric, input, not loop.first) if input else none,
                'aggregate': metric.get('aggregate'),
                'attribute': attribute,
                'at_least': metric.get('at_least'),
                'cap': metric.get('cap'),
            }}) %}
        {% endfor %}
    {% endfor %}
    {% for name, metric in metrics.items() if metric.get('numerator') %}
        {% set parts = [columns[metric.numerator], columns[metric.denominator]] %}
        {% for column in [name ~ '_numerator', name ~ '_denominator'] %}
            {% set part = parts[loop.index0] %}
            {% set cap = (metric.get('cap') or part.cap) if part.at_least is none else none %}
            {% do columns.update({column: {
                'name': column,
                'sql': liftmart.quoted(column),
                'metric': name,
                'metric_sql': liftmart.quoted(name),
                'is_measured': name not in idle,
                'kind': 'number' if cap else part.kind,
                'part': part,
                'parts': parts,
                'cap': cap,
            }}) %}
        {% endfor %}
    {% endfor %}
    {{ return(columns.values() | list) }}
{% endmacro %}


{#
    A window in seconds from its anchor. Metrics share one where their bounds agree, unless an
    outage holds for only some of the log's rows: then each input has its own.
#}
{% macro window_of(metric, input, is_past) %}
    {% set length = liftmart.seconds(metric.get('window', '7d')) %}
    {% set opens = -length if is_past else liftmart.seconds(metric.get('delay', '0d')) %}
    {% set is_own = liftmart.setting('logs', {}).get(metric.log, {}).get('outages', []) | selectattr('only') | list %}
    {% set words = [metric.log if modules.re.fullmatch('[a-z0-9_]{1,16}', metric.log) else local_md5(metric.log)[:8]] %}
    {% for offset in [opens, opens + length] %}
        {% set size = (offset | abs) // 86400 ~ 'd' if offset % 86400 == 0 else (offset | abs) ~ 's' %}
        {% do words.append(('from_' if loop.first else 'to_') ~ ('minus_' if offset < 0 else '') ~ size) %}
    {% endfor %}
    {{ return({
        'name': 'in_' ~ words | join('_') ~ ('_' ~ input.name[-6:] if is_own else ''),
        'opens': opens,
        'closes': opens + length,
    }) }}
{% endmacro %}


{#
    DuckDB spends as long on an event that a metric skips as on one that it counts. So there, metrics that
    share a filter are aggregated as a block, which sees only its own events. With 200 metrics that is
    several times as fast. Other warehouses would scan the log again for each block, and have just one.
#}
{% macro blocks_of(columns) %}
    {% set blocks = [[]] %}
    {% for filter, own in columns | groupby('input.filter') %}
        {% do blocks.append([]) if target.type == 'duckdb' and blocks[-1] and (blocks[-1] + own) | length > 20 %}
        {% do blocks[-1].extend(own) %}
    {% endfor %}
    {{ return(blocks) }}
{% endmacro %}


{% macro windows_of(columns) %}
    {{ return(columns | selectattr('is_measured') | map(attribute='window') | select | unique(attribute='name') | list) }}
{% endmacro %}


{# Applies `at_least`. The allowance is for rounding, so that ten times 0.1 reaches 1. #}
{% macro threshold(column, value) %}
    {% if column.at_least is none %}
        {{ return(liftmart.cast(value, column.kind)) }}
    {% endif %}
    {% set bar = column.at_least | float %}
    {{ return(liftmart.one_if(value ~ ' >= ' ~ '%.17e' | format(bar - (bar | abs) * 1e-12))) }}
{% endmacro %}


{# The columns whose published values may stand, because their log has expired. #}
{% macro keepable_columns(columns) %}
    {% set found, expired = [], liftmart.setting('expired_logs', []) %}
    {% set published = liftmart.columns_of(liftmart.published('experiment_profiles')) if expired else [] %}
    {% for column in columns if expired and column.is_measured and liftmart.find_column(published, column.name) %}
        {% set parts = (column.parts or [column]) | selectattr('input') | selectattr('input.log', 'in', expired) | list %}
        {% do found.extend([dict(column, windows=parts | map(attribute='window.name') | unique | list)] if parts else []) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# The cohort's column that a metric with `column` reads. #}
{% macro attribute_of(column, attributes) %}
    {% set found = liftmart.find_column(attributes, column.attribute) %}
    {% if execute and not found %}
        {% do liftmart.refuse('metrics.' ~ column.metric, 'neither the ledger nor profiles has a column ' ~ column.attribute ~ '.') %}
    {% endif %}
    {{ return('cohort.' ~ (found.sql if found else 'unread')) }}
{% endmacro %}
