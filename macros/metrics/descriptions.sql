{# The metrics and attributes in experiment_profiles depend on the var, so no YAML can describe them. #}
{% macro describe_profile_columns() %}
    {% set descriptions, metrics = {}, liftmart.setting('metrics', {}) %}
    {% for column in liftmart.metric_columns() %}
        {% set text %}
            {{ liftmart.definition_of(column, metrics[column.metric]) | trim }}
            {{- ', as 1 if at least ' ~ column.at_least ~ ' and else 0' if column.at_least is not none }}
            {{- ', capped at the ' ~ column.cap ~ ' quantile of the sizes of non-zero values' if column.cap }}.
            NULL where unknown{{ ', and in experiments that do not use it' if not column.is_attribute }}.
        {% endset %}
        {% do descriptions.update({column.name | lower: text.split() | join(' ')}) %}
    {% endfor %}
    {% for column in liftmart.attributes_of(this) %}
        {{ liftmart.describe_column(
            this, column.sql, descriptions.get(column.name | lower, 'Attribute from the ledger or profiles, as it stood at assignment.')
        ) }}
    {% endfor %}
{% endmacro %}


{% macro definition_of(column, metric) %}
    {% if column.part %}
        {{ return(column.part.name ~ ', where both parts of the ratio are known') }}
    {% endif %}
    {{ 'Covariate' if column.is_past else 'Metric' }}:
    {% if column.attribute or column.addends %}
        {{ column.attribute or metric.formula }}{{ ', from the pasts of those' if column.addends and column.is_past }}
    {% else %}
        {{ column.aggregate ~ ' of' if column.aggregate else 'how many it took, in order, of' if column.term == 'steps' else '1 if it took, in order, all of' }}
        {% for input in column.readings | map(attribute='input') %}
            {{ input.log }}{{ '.' ~ input.value if input.value }}{{ ' where ' ~ input.where if input.where }}{{ ', then' if not loop.last }}
        {% endfor %}
        over {{ column.ending[1:] if column.ending else metric.get('window', '7d') | replace('experiment', '7d' if column.is_past else 'the experiment') }},
        {{ 'up to the first exposure' if column.is_past else 'from ' ~ metric.get('delay', '0d') ~ ' after assignment' }}
    {% endif %}
{% endmacro %}
