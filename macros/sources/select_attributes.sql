{#
    A source's attributes: every column that is not one of `keys`, and the paths that the config names.
    A table of events gives only the columns that it names.
#}
{% macro attribute_columns(source, keys) %}
    {% set columns = source.columns | reject('in', keys) | list %}
    {% if liftmart.setting('is_run') %}
        {{ return(columns) }}
    {% endif %}
    {% set names, conditions = liftmart.attribute_names(), liftmart.setting('experiments', {}).values() | map(attribute='where') | select | list %}
    {% set is_of_events = source.get('where') or keys | select | selectattr('is_field') | list %}
    {% set words, lowered, found = modules.re.findall('"([^"]+)"|([\\w.]+)', conditions | join(' ') | lower) | map('join') | list, names | map('lower') | list, [] %}
    {% set fields = liftmart.fields_named(source, conditions, names) %}
    {% set payloads = modules.re.findall('(?m)^[^.\\n]+', fields | selectattr('is_field') | map(attribute='name') | join('\n') | lower) %}
    {% for column in columns if column.name | lower in lowered + words or not (is_of_events or column.name | lower in payloads) %}
        {% do found.append(column) %}
    {% endfor %}
    {% for column in fields %}
        {# An attribute that the ledger's rows lack is left to profiles. #}
        {% set has_it = 'select 1 as one from ' ~ source.relation ~ ' as raw where ' ~ column.sql ~ ' is not null limit 1' %}
        {% do found.extend([liftmart.typed_field(source, column)] if run_query(has_it).rows else []) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# What experiments, metrics and the studies of experiments name, outside conditions. #}
{% macro attribute_names() %}
    {% set names, sections = [], [] %}
    {% for key in ['experiments', 'metrics', 'selection_bias', 'observational'] %}
        {% do sections.extend(liftmart.setting(key, {}).values()) %}
    {% endfor %}
    {% for section in sections %}
        {% for key in [
            'covariates', 'segments', 'strata', 'cluster', 'exposure', 'column', 'pre_column', 'outcomes', 'auxiliaries', 'placebos', 'treatment',
        ] if section.get(key) %}
            {% do names.extend([section[key]] if section[key] is string else section[key]) %}
        {% endfor %}
    {% endfor %}
    {{ return(names | map('string') | list) }}
{% endmacro %}


{# The select list for those. #}
{% macro select_attributes(source, keys) %}
    {% set metrics = liftmart.setting('metrics', {}).values() %}
    {% set numeric = (metrics | map(attribute='column') | list + metrics | map(attribute='pre_column') | list) | select | map('lower') | list %}
    {% for column in liftmart.attribute_columns(source, keys) %}
        {{ liftmart.read_number(source, column) if column.name | lower in numeric else liftmart.natural_value(source, column) }}
            as {{ liftmart.quoted(column.name ~ ('_attribute' if column.name | lower in liftmart.key_names() else '')) }},
    {% endfor %}
{% endmacro %}
