{{ config(liftmart.storage('table')) }}

{% set rows, metrics, undated = [], liftmart.setting('metrics', {}), liftmart.setting('profiles', {}).get('undated', []) %}
{% for column in liftmart.metric_columns() %}
    {%- set input, window = column.input or {}, column.window or {} %}
    {%- do rows.append([
        column.name, column.metric, column.is_past == true, column.part and column.part.name,
        column.part and column.name.endswith('_denominator'), metrics[column.metric].get('quantile') is not none,
        (column.attribute or '') | lower in undated, input.log, input.name, window.name, window.opens, window.closes, column.stretch,
    ]) %}
{%- endfor %}

{{ liftmart.select_rows({
    'column_name': 'text', 'metric': 'text', 'is_past': 'boolean', 'part': 'text', 'is_denominator': 'boolean',
    'is_quantile': 'boolean', 'is_undated': 'boolean', 'log_name': 'text', 'input_name': 'text', 'window_name': 'text',
    'opens': 'integer', 'closes': 'integer', 'stretch': 'integer',
}, rows) }}
