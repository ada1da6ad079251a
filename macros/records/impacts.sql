{# What impact studies read from the logs. #}
{% macro impact_readers() %}
    {{ return([]) }}
{% endmacro %}
