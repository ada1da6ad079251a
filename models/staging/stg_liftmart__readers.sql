{{ config(tags='liftmart_logs') }}

{% set rows = [] %}
{% for metric in liftmart.log_metrics() %}
    {% for window in metric.measures | map(attribute='window') %}
        {% do rows.append(('metrics.' ~ metric.name, liftmart.event_reader(metric.name, metric), window.name)) %}
    {% endfor %}
{% endfor %}
{% for trigger in liftmart.triggers() %}
    {% do rows.append(('experiments.' ~ trigger.experiment, trigger.reader, 'experiments.' ~ trigger.experiment)) %}
{% endfor %}
{% for reader in liftmart.impact_readers() if reader.kind != 'text' %}
    {% do rows.append((reader.name, reader, reader.name)) %}
{% endfor %}
{% for selector in liftmart.selectors() %}
    {% do rows.append((selector.name, selector, none)) %}
{% endfor %}

{{ liftmart.no_rows({
    'place': 'text', 'log_name': 'text', 'input_name': 'text', 'row_filter': 'text', 'value_column': 'text',
    'window_name': 'text', 'row_order': 'integer',
}) }}

{% for place, reader, window_name in rows %}
    union all
    select
        {{ liftmart.literal(place) }} as place,
        {{ liftmart.literal(reader.log) }} as log_name,
        {{ liftmart.literal(reader.input) }} as input_name,
        {{ liftmart.literal(reader.where) }} as row_filter,
        {{ liftmart.literal(reader.value) }} as value_column,
        {{ liftmart.literal(window_name) }} as window_name,
        {{ loop.index }} as row_order
{% endfor %}
