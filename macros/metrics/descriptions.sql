{# The metrics and attributes in experiment_profiles depend on the var, so no YAML can describe them. #}
{% macro profile_descriptions(profiles) %}
    {% set descriptions, metrics = {'switchback_place': 'The place of this period of a switchback. NULL in other experiments.'}, liftmart.setting('metrics', {}) %}
    {% for column in liftmart.metric_columns() %}
        {% set text %}
            {{ liftmart.definition_of(column, metrics[column.metric]) | trim }}
            {{- ', as 1 if at least ' ~ column.at_least ~ ' and else 0' if column.at_least is not none }}
            {{- ', capped at the ' ~ column.cap ~ ' quantile of the sizes of non-zero values' if column.cap }}.
            {{ (' NULL in a switchback.' if column.is_past else ' In a switchback, the window is the period less the washout.')
                if column.readings and liftmart.has_switchbacks() }}
            NULL where unknown{{ ', and in experiments that do not use it' if not column.is_attribute }}.
        {% endset %}
        {% do descriptions.update({column.name | lower: text.split() | join(' ')}) %}
    {% endfor %}
    {% set found = {} %}
    {% for name in liftmart.attributes_of(profiles) | map(attribute='name') %}
        {% do found.update({name: descriptions.get(name | lower, 'Attribute from the ledger or profiles, as it stood at assignment.')}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# It takes the declared columns too, since on Snowflake persist_docs would blank the rest. #}
{% macro describe_profile_columns() %}
    {% if execute %}
        {% set descriptions = liftmart.profile_descriptions(this) %}
        {% for name in liftmart.key_names() if name in model.columns %}
            {% do descriptions.update({name: model.columns[name].description}) %}
        {% endfor %}
        {{ liftmart.describe_columns(this, descriptions) }}
    {% endif %}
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
