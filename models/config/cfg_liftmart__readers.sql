{{ config(liftmart.storage('step', tags='liftmart_logs')) }}

{% set rows = [] %}
{% for reader in liftmart.readers() if reader.kind != 'text' %}
    {%- do rows.append([reader.place, reader.log, reader.name, reader.where, reader.value, reader.is_selector == true, loop.index]) %}
{%- endfor %}

{{ liftmart.select_rows({
    'place': 'text', 'log_name': 'text', 'input_name': 'text', 'row_filter': 'text', 'value_column': 'text',
    'is_selector': 'boolean', 'row_order': 'integer',
}, rows) }}
