{{ config(liftmart.storage('step')) }}

{% set rows, metrics, undated = [], liftmart.setting('metrics', {}), liftmart.setting('profiles', {}).get('undated', []) %}
{% for column in liftmart.metric_columns() %}
    {%- set metric, bases = metrics[column.metric], [] %}
    {%- for reading in column.readings %}
        {%- set input, window = reading.input, reading.window %}
        {%- do bases.append([window.name, false, input.log, input.name, window.name, window.opens, window.closes]) %}
    {%- endfor %}
    {%- for leaf in column.leaves or [column] if leaf.attribute %}
        {%- do bases.append(['metrics.' ~ leaf.metric, leaf.attribute | lower in undated] + [none] * 5) %}
    {%- endfor %}
    {%- for basis in bases %}
        {%- do rows.append([
            column.name, column.metric, column.term, column.is_past, (column.part or column).stem, column.stretch,
            'profiles' if metric.get('quantile') else 'events' if metric.get('event_quantile') else none,
            local_md5(bases | map('first') | unique(case_sensitive=true) | sort | join(' ')),
        ] + basis) %}
    {%- endfor %}
{%- endfor %}

{{ liftmart.select_rows({
    'column_name': 'text', 'metric': 'text', 'term': 'text', 'is_past': 'boolean', 'pasts_of': 'text', 'stretch': 'integer',
    'quantile_over': 'text', 'footing': 'text', 'basis': 'text', 'is_undated': 'boolean',
    'log_name': 'text', 'input_name': 'text', 'window_name': 'text', 'opens': 'integer', 'closes': 'integer',
}, rows) }}
