{{ config(tags=['liftmart_logs', 'liftmart_kept']) }}

{{ liftmart.no_rows({
    'log_name': 'text',
    'complete_from': 'timestamp',
    'complete_until': 'timestamp',
    'lateness_seconds': 'integer',
    'as_of': 'timestamp',
    'file_marks': 'text',
}) }}

{% for name, log in liftmart.setting('logs', {}).items() %}
    union all
    select
        {{ liftmart.literal(name) }} as log_name,
        {{ liftmart.stated_time(log.get('complete_from')) }} as complete_from,
        {{ liftmart.stated_time(log.get('complete_until')) }} as complete_until,
        {{ liftmart.cast(liftmart.seconds(log.lateness) if 'lateness' in log else 'null', 'integer') }}
            as lateness_seconds,
        {{ liftmart.as_of() }} as as_of,
        {{ liftmart.literal(log.get('file_marks')) }} as file_marks
{% endfor %}
