{{ config(tags='liftmart_logs') }}

-- Text is slow to parse, so logs that arrive as text are parsed once and kept.
{{ liftmart.select_events() }}

{% for name, log in liftmart.setting('logs', {}).items() if liftmart.is_all_text(log) %}
    union all
    {{ liftmart.select_events(name) }}
{% endfor %}
