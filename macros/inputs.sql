{#
    An input is what a metric, a trigger or a study takes from a log: a value, on the events that
    pass a filter. Events have a column for each filter and each value, which inputs share.
#}
{% macro input_of(settings, kind=none) %}
    {% set where, value, labels = settings.get('where'), settings.get('value'), settings.get('labels') or {} %}
    {% set kind = kind or ('number' if value and settings.get('aggregate') != 'distinct' else 'integer') %}
    {% set filter = 'is_' ~ liftmart.slug([settings.log, where or ''] + labels | dictsort | map('join', ' ') | list) %}
    {% set column = 'value_' ~ liftmart.slug([value, kind]) if value else none %}
    {{ return({
        'name': 'input_' ~ local_md5(filter ~ column)[:12],
        'log': settings.log,
        'where': where,
        'labels': labels,
        'value': value,
        'kind': kind,
        'filter': filter,
        'column': column,
        'sql': 'case when ' ~ filter ~ ' then ' ~ (column or 1) ~ ' end',
    }) }}
{% endmacro %}


{# A plain name that shows where it came from, and that no other words give. #}
{% macro slug(words) %}
    {{ return(modules.re.sub('[^a-z0-9]+', '_', words | join(' ') | lower)[:28].strip('_') ~ '_' ~ local_md5(words | tojson)[:8]) }}
{% endmacro %}


{# The rows that an outage's or a quiet stretch's `only` picks out. #}
{% macro selector(log, only) %}
    {{ return(liftmart.input_of({'log': log, 'where' if only is string else 'labels': only})) }}
{% endmacro %}


{# Each input in use, with the `place` in the config that reads it. A selector's is its log. #}
{% macro readers() %}
    {% set found, unused = [], liftmart.setting('unused_metrics', []) %}
    {% for name, metric in liftmart.setting('metrics', {}).items() if name not in unused %}
        {% for reading in metric.get('steps') or [metric] if reading.get('log') %}
            {% do found.append(dict(liftmart.input_of(reading), place='metrics.' ~ name)) %}
        {% endfor %}
    {% endfor %}
    {% for name, experiment in liftmart.setting('experiments', {}).items() if experiment.get('trigger') %}
        {% do found.append(dict(liftmart.input_of(experiment.trigger), place='experiments.' ~ name, is_trigger=true)) %}
    {% endfor %}
    {% for name, study in liftmart.setting('impacts', {}).items() if study.get('log') %}
        {% for input in liftmart.inputs_of_impact(study) %}
            {% do found.append(dict(input, place='impacts.' ~ name)) %}
        {% endfor %}
    {% endfor %}
    {% for name, log in liftmart.setting('logs', {}).items() %}
        {% for stretch in log.get('outages', []) + log.get('quiet', []) if stretch.get('only') %}
            {% do found.append(dict(liftmart.selector(name, stretch.only), place='logs.' ~ name, is_selector=true)) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro inputs() %}
    {{ return(liftmart.readers() | unique(attribute='name') | sort(attribute='name') | list) }}
{% endmacro %}


{# The events' columns of filters and values. #}
{% macro input_columns() %}
    {% set inputs = liftmart.inputs() %}
    {{ return((inputs | map(attribute='filter') | list + inputs | map(attribute='column') | select | list) | unique | list) }}
{% endmacro %}


{#
    What is counted by the hour: each input's events, and those that it shares with each selector.
    A value of 0 is no event, since a table of daily totals shows a loss as rows of zeros.
#}
{% macro tallies() %}
    {% set found, readers = [], liftmart.readers() %}
    {% set selectors = readers | selectattr('is_selector') | unique(attribute='name') | list %}
    {% for input in readers | unique(attribute='name') | sort(attribute='name') %}
        {% set counts = input.filter ~ (' and ' ~ input.column ~ (' <> 0' if input.kind == 'number' else ' is not null') if input.column else '') %}
        {% do found.append({'name': 'n_' ~ input.name, 'input': input.name, 'selector': none, 'counts': counts}) %}
        {% for selector in selectors if selector.log == input.log %}
            {% do found.append({
                'name': 'n_' ~ input.name ~ '_in_' ~ selector.name,
                'input': input.name,
                'selector': selector.name,
                'counts': counts ~ ' and ' ~ selector.filter,
            }) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Events carry each log's `completeness_by` columns by position: group_1, group_2, ... #}
{% macro group_columns() %}
    {% set names = [] %}
    {% for log in liftmart.setting('logs', {}).values() %}
        {% for column in log.get('completeness_by', []) %}
            {% do names.append('group_' ~ loop.index) %}
        {% endfor %}
    {% endfor %}
    {{ return(names | unique | list) }}
{% endmacro %}
