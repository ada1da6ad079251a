{# Picks out the events of `log` that meet `where`, and reads `value` from them as the given kind. #}
{% macro event_reader(name, settings, kind=none) %}
    {% set value, where = settings.get('value'), settings.get('where') %}
    {% set kind = kind or ('number' if value and settings.get('aggregate') != 'distinct' else 'integer') %}
    {{ return({
        'name': name,
        'log': settings.log,
        'where': where,
        'value': value,
        'kind': kind,
        'value_alias': 'liftmart_value_' ~ local_md5([value, kind] | string)[:8],
        'input': 'input_' ~ local_md5([settings.log, where, value, kind] | string)[:12],
    }) }}
{% endmacro %}


{% macro event_readers() %}
    {% set found = [] %}
    {% for name, metric in liftmart.setting('metrics', {}).items() if metric.get('log') %}
        {% do found.append(liftmart.event_reader(name, metric)) %}
    {% endfor %}
    {{ return(found + liftmart.triggers() | map(attribute='reader') | list + liftmart.impact_readers()) }}
{% endmacro %}


{# Readers of the same values share one input column on the events. #}
{% macro event_inputs() %}
    {{ return(liftmart.event_readers() | unique(attribute='input') | sort(attribute='input') | list) }}
{% endmacro %}
