{# The metrics and attributes in experiment_profiles depend on the var, so no YAML can describe them. #}
{% macro describe_profile_columns() %}
    {% set descriptions, metrics = {}, liftmart.setting('metrics', {}) %}
    {% for column in liftmart.metric_columns() %}
        {% set metric = metrics[column.metric] %}
        {% set text %}
            {% if column.part %}
                {{ column.part.name }}, where both parts of the ratio are known
            {%- elif column.input %}
                {{ 'Covariate' if column.is_past else 'Metric' }}: {{ metric.aggregate }} of {{ metric.log }}{{ '.' ~ metric.value if metric.value }}
                {{ 'where ' ~ metric.where if metric.where }}
                over {{ column.name.split('_')[-1] if column.stretch > 1 else metric.get('window', '7d') | replace('experiment', '7d' if column.is_past else 'the experiment') }},
                {{ 'up to the first exposure' if column.is_past else 'from ' ~ metric.get('delay', '0d') ~ ' after assignment' }}
            {%- else %}
                {{ 'Covariate' if column.is_past else 'Metric' }}: {{ column.attribute }}
            {%- endif %}
            {{- ', as 1 if at least ' ~ metric.at_least ~ ' and else 0' if metric.get('at_least') is not none }}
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
