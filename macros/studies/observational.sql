{# Each observational study's sources, with SQL for every column that it reads. #}
{% macro observational_sides() %}
    {% set sides = [] %}
    {% for name, study in liftmart.setting('observational', {}).items() %}
        {% set label = 'observational.' ~ name %}
        {% set is_designed = study.data.get('experiment') and study.get('treatment', 'variant') | lower == 'variant' %}
        {# There `variant` picks the treated arm, and the control is read as well. #}
        {% set data = liftmart.open_side(dict(study.data, variant=none) if is_designed else study.data, label ~ '.data') %}
        {% set population = study.get('population') and liftmart.open_source(study.population, label ~ '.population') %}
        {% if is_designed %}
            {% do ref('int_liftmart__cohort') %}
        {% endif %}
        {% if execute %}
            {% set kinds = liftmart.covariate_kinds(data, study) %}
            {% set own = liftmart.observational_side(name, 'data', data, study, kinds) %}
            {% do own.update(liftmart.observed_columns(data, study, is_designed)) %}
            {% do sides.append(own) %}
            {% do sides.extend([liftmart.observational_side(name, 'population', population, study, kinds)] if population else []) %}
        {% endif %}
    {% endfor %}
    {{ return(sides) }}
{% endmacro %}


{# For each covariate: n for a number, t for a time, or c for a category. A run lists text `time_columns`. #}
{% macro covariate_kinds(source, study) %}
    {% set kinds = [] %}
    {% for name in study.covariates %}
        {% set kind = 'timestamp' if name | lower in source.get('time_columns', []) else liftmart.source_column(source, name).kind %}
        {% set is_category = name in study.get('categories', []) or kind in ['text', 'other'] %}
        {% do kinds.append('c' if is_category else 't' if kind in ['date', 'timestamp', 'instant'] else 'n') %}
    {% endfor %}
    {{ return(kinds) }}
{% endmacro %}


{# What the study's data and a new population share. #}
{% macro observational_side(name, side, source, study, kinds) %}
    {% set numbers, labels, limit = [], [], [5000000, 100000000 // kinds | length] | min %}
    {% for kind in kinds %}
        {% set column = liftmart.source_column(source, study.covariates[loop.index0]) %}
        {% if kind == 'c' %}
            {% do labels.append(liftmart.level_of(column)) %}
        {% elif kind == 't' %}
            {% do numbers.append(liftmart.seconds_since_1970(liftmart.read_time(source, column))) %}
        {% else %}
            {% do numbers.append(liftmart.read_number(source, column)) %}
        {% endif %}
    {% endfor %}
    {% set id = study.get('id') or (study.data.get('experiment') and 'profile_id') %}
    {{ return({
        'study': name,
        'side': side,
        'source': source,
        'id': id and liftmart.source_column(source, id),
        'kinds': kinds | join,
        'limit': limit,
        'too_many': liftmart.blame(source.label) ~ source.label
            ~ ' has too many rows. With {} covariates the limit is {:,}. Give a random sample of them, with whole clusters.'.format(kinds | length, limit),
        'numbers': numbers,
        'labels': labels,
        'outcomes': [],
    }) }}
{% endmacro %}


{# What only the study's own data has. #}
{% macro observed_columns(source, study, is_designed) %}
    {% set design = liftmart.setting('experiments')[study.data.experiment] if study.data.get('experiment') else {} %}
    {% set outcomes = [] %}
    {% for name in study.outcomes + study.get('placebos', []) %}
        {% do outcomes.append(liftmart.read_number(source, liftmart.source_column(source, name))) %}
    {% endfor %}
    {% set grouping = study.get('cluster') or design.get('cluster') %}
    {{ return({
        'outcomes': outcomes,
        'treatment': liftmart.read_text(liftmart.source_column(source, study.get('treatment', 'variant'))),
        'cluster': grouping and liftmart.required_text(source, liftmart.source_column(source, grouping)),
        'is_designed': is_designed,
    }) }}
{% endmacro %}


{% macro required_text(source, column) %}
    {% set refusal = liftmart.refuse_value(source, column, "'a row has none. Give it its own value, or remove the row.'", 'text') %}
    {{ return('coalesce(' ~ liftmart.read_text(column) ~ ', ' ~ refusal ~ ')') }}
{% endmacro %}
