{# Fails on each key that a mart has twice. #}
{% test unique_key(model, columns) %}
    {{ config(enabled=var('liftmart_has_run', false) or not liftmart.is_idle()) }}
    select {{ columns | join(', ') }}
    from {{ model }}
    group by {{ columns | join(', ') }}
    having count(*) > 1
{% endtest %}
