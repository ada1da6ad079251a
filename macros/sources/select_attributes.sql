{#
    A source's attributes: every column that is not one of `keys`, and the paths that the config names.
    A table of events gives only the columns that it names, and so does a type that can't be compared.
#}
{% macro attribute_columns(source, keys) %}
    {% set names, conditions = liftmart.attribute_names(), liftmart.setting('experiments', {}).values() | map(attribute='where') | select | list %}
    {% set named = names | map('lower') | list + liftmart.words_in(conditions) %}
    {% set columns, named_anywhere = [], named + liftmart.words_in(liftmart.conditions_of_studies()) %}
    {% for column in source.columns | reject('in', keys) %}
        {% do columns.extend([column] if column.name | lower in named_anywhere or liftmart.is_comparable(column) else []) %}
    {% endfor %}
    {% if liftmart.setting('is_run') %}
        {{ return(columns) }}
    {% endif %}
    {% set is_of_events, found = source.get('where') or keys | select | selectattr('is_field') | list, [] %}
    {% set fields = liftmart.fields_named(source, conditions, names) %}
    {% set payloads = modules.re.findall('(?m)^[^.\\n]+', fields | selectattr('is_field') | map(attribute='name') | join('\n') | lower) %}
    {% for column in columns if column.name | lower in named or not (is_of_events or column.name | lower in payloads) %}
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


{% macro conditions_of_studies() %}
    {% set found = [] %}
    {% for kind in ['selection_bias', 'observational'] %}
        {% for study in liftmart.setting(kind, {}).values() %}
            {% do found.extend(study.values() | select('mapping') | map(attribute='where') | select) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro words_in(conditions) %}
    {% set text = conditions | join(' ') | lower %}
    {{ return(modules.re.findall('"([^"]+)"|([\\w.]+)', text) | map('join') | list) }}
{% endmacro %}


{# The select list for those. #}
{% macro select_attributes(source, columns) %}
    {% set metrics = liftmart.setting('metrics', {}).values() %}
    {% set numeric = (metrics | map(attribute='column') | list + metrics | map(attribute='pre_column') | list) | select | map('lower') | list %}
    {% for column in columns %}
        {{ liftmart.read_number(source, column) if column.name | lower in numeric else liftmart.natural_value(source, column) }}
            as {{ liftmart.staged_name(column) }},
    {% endfor %}
{% endmacro %}


{% macro staged_name(column) %}
    {{ return(liftmart.quoted(column.name ~ ('_attribute' if column.name | lower in liftmart.key_names() else ''))) }}
{% endmacro %}
