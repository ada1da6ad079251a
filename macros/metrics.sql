{#
    The metric columns of experiment_profiles. A metric on a log has one for its outcome and one for
    each past, and a ratio has one for each part. `is_measured` is false if no experiment needs it now.
#}
{% macro metric_columns() %}
    {% set metrics, columns = liftmart.setting('metrics', {}), {} %}
    {% set idle = liftmart.setting('unused_metrics', []) + liftmart.setting('idle_metrics', []) %}
    {% for name, metric in metrics.items() if not metric.get('numerator') %}
        {% set input = liftmart.input_of(metric) if metric.get('log') else none %}
        {% set is_whole = metric.get('at_least') is not none or metric.get('aggregate') in ['count', 'any', 'distinct', 'active_days'] %}
        {% set pasts = liftmart.pasts_of(name, metric) if input or metric.get('pre_column') else {} %}
        {% for column in [name] + pasts | list %}
            {% set attribute = metric.get('column' if loop.first else 'pre_column') %}
            {% set is_attribute = (attribute or '') | lower == column | lower and metric.get('at_least') is none and not metric.get('cap') %}
            {% do columns.update({column: {
                'name': column,
                'sql': liftmart.quoted(column),
                'metric': name,
                'metric_sql': liftmart.quoted(name),
                'is_past': not loop.first,
                'stretch': loop.index0,
                'is_attribute': is_attribute,
                'is_measured': name not in idle,
                'kind': 'integer' if is_whole and not metric.get('cap') else 'number',
                'input': input,
                'window': liftmart.window_of(metric, input, pasts.get(column)) if input else none,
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


{# The length in seconds of each of a metric's pasts, by column. A lookback adds itself and its half. #}
{% macro pasts_of(name, metric) %}
    {% set own = liftmart.seconds(metric.get('window', '7d') | replace('experiment', '7d')) %}
    {% set pasts, longest = {'pre_' ~ name: own}, liftmart.seconds(metric.lookback) // 86400 if metric.get('lookback') else 0 %}
    {% for days in [longest // 2, longest] if days * 86400 > own %}
        {% do pasts.update({'pre_' ~ name ~ '_' ~ days ~ 'd': days * 86400}) %}
    {% endfor %}
    {{ return(pasts) }}
{% endmacro %}


{#
    A window in seconds from its anchor: the outcome's, or a past of that length. One that lasts as long as
    its experiment has no `closes`. Metrics share a window where their bounds agree, unless an outage
    holds for only some of the log's rows: then each input has its own.
#}
{% macro window_of(metric, input, past) %}
    {% set length = metric.get('window', '7d') %}
    {% set opens = -past if past else liftmart.seconds(metric.get('delay', '0d')) %}
    {% set closes = 0 if past else none if length == 'experiment' else opens + liftmart.seconds(length) %}
    {% set is_own = liftmart.setting('logs', {}).get(metric.log, {}).get('outages', []) | selectattr('only') | list %}
    {% set words = [metric.log if modules.re.fullmatch('[a-z0-9_]{1,16}', metric.log) else local_md5(metric.log)[:8]] %}
    {% for offset in [opens, closes] if offset is not none %}
        {% set size = (offset | abs) // 86400 ~ 'd' if offset % 86400 == 0 else (offset | abs) ~ 's' %}
        {% do words.append(('from_' if loop.first else 'to_') ~ ('minus_' if offset < 0 else '') ~ size) %}
    {% endfor %}
    {{ return({
        'name': 'in_' ~ words | join('_') ~ ('_to_the_end' if closes is none else '') ~ ('_' ~ input.name[-6:] if is_own else ''),
        'opens': opens,
        'closes': closes,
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


{# What a value must reach for `at_least`. The allowance is for rounding, so that ten times 0.1 reaches 1. #}
{% macro bar_of(column) %}
    {{ return(none if column.at_least is none else column.at_least | float - (column.at_least | float | abs) * 1e-12) }}
{% endmacro %}


{% macro threshold(column, value) %}
    {% if column.at_least is none %}
        {{ return(liftmart.cast(value, column.kind)) }}
    {% endif %}
    {{ return(liftmart.one_if(value ~ ' >= ' ~ '%.17e' | format(liftmart.bar_of(column)))) }}
{% endmacro %}


{# A cap limits a value's size, whatever its sign. #}
{% macro capped(value, cap) -%}
    case when abs({{ value }}) > {{ cap }} then sign({{ value }}) * {{ cap }} else {{ value }} end
{%- endmacro %}


{# A column's last step, from `measured`, `caps` and `uses`. A ratio's parts are known where both are. #}
{% macro final_value(column) %}
    {% set value = 'measured.' ~ (column.part or column).sql %}
    {% set value = liftmart.capped(value, 'caps.' ~ column.sql) if column.cap and column.is_measured else value %}
    {% if not column.part %}
        {{ return(value) }}
    {% endif %}
    {% set both = 'measured.' ~ column.parts[0].sql ~ ' + measured.' ~ column.parts[1].sql %}
    {{ return('case when ' ~ ('uses.' ~ column.metric_sql if column.is_measured else 'false') ~ ' and ' ~ both ~ ' is not null then ' ~ value ~ ' end') }}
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
