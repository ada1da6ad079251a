{# Each selection-bias study's sides. A side has SQL for its weight, its outcomes, and each auxiliary's number or label. #}
{% macro selection_sides() %}
    {% set found = [] %}
    {% for name, study in liftmart.setting('selection_bias', {}).items() %}
        {% set sides = [] %}
        {% for key in ['sample', 'population'] if study.get(key) %}
            {% do sides.append(dict(liftmart.open_side(study[key], 'selection_bias.' ~ name ~ '.' ~ key), key=key)) %}
        {% endfor %}
        {% for side in sides if execute %}
            {% set numbers, labels, outcomes = [], [], {} %}
            {% for auxiliary in study.auxiliaries %}
                {% set column, is_category = liftmart.source_column(side, auxiliary), liftmart.is_category(auxiliary, study, sides) %}
                {% do numbers.append(liftmart.cast('null', 'number') if is_category else liftmart.read_number(side, column)) %}
                {% do labels.append('coalesce(' ~ liftmart.level_of(column) ~ ", '(unknown)')" if is_category else liftmart.literal(none)) %}
            {% endfor %}
            {% for outcome in study.outcomes if side.key == 'sample' %}
                {% do outcomes.update({outcome: liftmart.read_number(side, liftmart.source_column(side, outcome))}) %}
            {% endfor %}
            {% do found.append({
                'study': name, 'key': side.key, 'relation': side.relation, 'weight': liftmart.weight_of(side),
                'numbers': numbers, 'labels': labels, 'outcomes': outcomes,
            }) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro is_category(name, study, sides) %}
    {% if name in study.get('categories', []) or study.get('population_means', {}).get(name) is mapping %}
        {{ return(true) }}
    {% endif %}
    {% set as_text = [] %}
    {% for side in sides if liftmart.source_column(side, name).kind not in ['integer', 'number', 'boolean'] %}
        {% do as_text.append(side.label) %}
    {% endfor %}
    {% if as_text and as_text | length < sides | length %}
        {% do liftmart.refuse(
            as_text[0],
            as_text[0] ~ ': ' ~ name ~ ' is text or empty here, and numbers on the other side. '
            ~ 'Correct it or, if the numbers are only codes, list it under categories.'
        ) %}
    {% endif %}
    {{ return(as_text != []) }}
{% endmacro %}


{% macro weight_of(side) -%}
    {%- if not side.get('weight') -%}
        {{ return(liftmart.cast('1', 'number')) }}
    {%- endif -%}
    {%- set column = liftmart.source_column(side, side.weight) -%}
    {%- set weight = liftmart.read_number(side, column) -%}
    case when {{ weight }} >= 0 then {{ weight }} else {{ liftmart.refuse_value(side, column, "'a weight is empty or negative.'", 'number') }} end
{%- endmacro %}
