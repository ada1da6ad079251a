{{ config(materialized='view') }}

select * from {{ ref('stg_liftmart__parsed_events') }}

-- Typed logs are read where they are.
{% for name, log in liftmart.setting('logs', {}).items() if not liftmart.is_all_text(log) %}
    union all
    {{ liftmart.select_events(name) }}
{% endfor %}
