{# Picks out the events of `log` that meet `where`, and reads `value` from them as the given kind. #}
{% macro event_reader(name, settings, kind=none) %}
    {% set value, where, labels = settings.get('value'), settings.get('where'), settings.get('labels', {}) %}
    {% set read = [value, kind or ('number' if value and settings.get('aggregate') != 'distinct' else 'integer')] + labels | dictsort %}
    {{ return({
        'name': name,
        'log': settings.log,
        'where': where,
        'value': value,
        'kind': read[1],
        'labels': labels,
        'value_alias': 'liftmart_value_' ~ local_md5(read | string)[:8],
        'input': 'input_' ~ local_md5(([settings.log, where] + read) | string)[:12],
    }) }}
{% endmacro %}


{% macro event_readers() %}
    {% set found = [] %}
    {% for name, metric in liftmart.setting('metrics', {}).items() if metric.get('log') %}
        {% do found.append(liftmart.event_reader(name, metric)) %}
    {% endfor %}
    {{ return(found + liftmart.triggers() | map(attribute='reader') | list + liftmart.impact_readers()) }}
{% endmacro %}


{# The reader of the rows that an outage's or a quiet stretch's `only` picks out. #}
{% macro selector(log, only) %}
    {{ return(liftmart.event_reader('logs.' ~ log, {'log': log, 'where' if only is string else 'labels': only})) }}
{% endmacro %}


{% macro selectors() %}
    {% set found = [] %}
    {% for name, log in liftmart.setting('logs', {}).items() %}
        {% for stretch in log.get('outages', []) + log.get('quiet', []) if stretch.get('only') %}
            {% do found.append(liftmart.selector(name, stretch.only)) %}
        {% endfor %}
    {% endfor %}
    {{ return(found | unique(attribute='input') | list) }}
{% endmacro %}


{#
    What is counted by the hour: each input's events, and those that it shares with each selector.
    A value of 0 is no event, since a table of daily totals shows a loss as rows of zeros.
#}
{% macro tallies() %}
    {% set found, selectors = {}, liftmart.selectors() %}
    {% for reader in liftmart.event_inputs() %}
        {% set counted = 'nullif(' ~ reader.input ~ ', 0)' if reader.kind == 'number' else reader.input %}
        {% do found.update({'n_' ~ reader.input: counted}) %}
        {% for selector in selectors if selector.log == reader.log %}
            {% do found.update({
                'n_' ~ reader.input ~ '_in_' ~ selector.input: 'case when ' ~ selector.input ~ ' = 1 then ' ~ counted ~ ' end'
            }) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Readers of the same values share one input column on the events. #}
{% macro event_inputs() %}
    {{ return((liftmart.event_readers() + liftmart.selectors()) | unique(attribute='input') | sort(attribute='input') | list) }}
{% endmacro %}
