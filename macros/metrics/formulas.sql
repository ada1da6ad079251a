{# A formula's weight for each metric, and its constant. A run has multiplied out any brackets. #}
{% macro formula_of(metric) %}
    {% set number = '((?:\\d+[.]?\\d*|[.]\\d+)(?:[eE][+-]?\\d+)?)' %}
    {% set term = '\\s*([+-])\\s*(?:' ~ number ~ '(?![\\w.])(?!\\s*[*])|(?:' ~ number ~ '\\s*[*]\\s*)?(\\w+|"(?:[^"]|"")+"))' %}
    {% set text = metric.formula | trim %}
    {% set text, formula = text if text[:1] in '+-' else '+' ~ text, {'weights': {}, 'constant': 0} %}
    {% if not modules.re.fullmatch('(?:' ~ term ~ ')+', text) %}
        {% do liftmart.refuse('', 'plain dbt reads only a formula with no brackets, such as revenue - 0.5 * refunds: ' ~ metric.formula) %}
    {% endif %}
    {% for sign, constant, weight, name in modules.re.findall(term, text) %}
        {% set amount, name = (sign ~ (constant or weight or 1)) | float, name[1:-1] | replace('""', '"') if name[:1] == '"' else name %}
        {% do formula.weights.update({name: formula.weights.get(name, 0) + amount}) if name else formula.update(constant=formula.constant + amount) %}
    {% endfor %}
    {{ return(formula) }}
{% endmacro %}


{# With all its digits, and in a form that no warehouse takes for a decimal. #}
{% macro number(value) %}
    {{ return(liftmart.cast('%.17e' | format(value), 'number')) }}
{% endmacro %}
