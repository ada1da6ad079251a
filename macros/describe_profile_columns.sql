{# The metrics and attributes in experiment_profiles depend on the var, so no YAML can describe them. #}
{% macro describe_profile_columns() %}
    {% set descriptions = {} %}
    {% for metric in liftmart.ratio_metrics() %}
        {% for part in ['numerator', 'denominator'] %}
            {% do descriptions.update({
                metric.name ~ '_' ~ part: metric[part] ~ ', after any cap, where both parts of the ratio are known.'
            }) %}
        {% endfor %}
    {% endfor %}
    {% for name, metric in liftmart.setting('metrics', {}).items() if not metric.get('numerator') %}
        {% if metric.get('log') %}
            {% set subject = metric.aggregate ~ ' of ' ~ metric.log ~ ('.' ~ metric.value if metric.get('value') else '')
                ~ (' where ' ~ metric.where if metric.get('where') else '') ~ ' over ' ~ metric.get('window', '7d') %}
            {% set outcome = subject ~ ', from ' ~ metric.get('delay', '0d') ~ ' after assignment' %}
            {% set covariate = subject ~ ', up to the first exposure' %}
        {% else %}
            {% set outcome, covariate = metric.get('column'), metric.get('pre_column') %}
        {% endif %}
        {% set bar = '' if metric.get('at_least') is none else ', as 1 if at least ' ~ metric.at_least ~ ' and else 0' %}
        {% set bar = bar ~ (', capped at the ' ~ metric.cap ~ ' quantile of the sizes of non-zero values' if metric.get('cap') else '') %}
        {% do descriptions.update({name: 'Metric: ' ~ outcome ~ bar ~ '. NULL where unknown.'}) %}
        {% if covariate %}
            {% do descriptions.update({'pre_' ~ name: 'Covariate: ' ~ covariate ~ bar ~ '. NULL where unknown.'}) %}
        {% endif %}
    {% endfor %}
    {% if liftmart.triggers() %}
        {{ liftmart.describe_column(this, 'triggered_at', 'The first trigger, in UTC, from which outcomes are measured.') }}
    {% endif %}
    {% if liftmart.has_earlier_exposures() %}
        {{ liftmart.describe_column(this, 'first_exposed_at', 'The first ledger row of the profile or its cluster, in UTC, at which covariates end.') }}
    {% endif %}
    {% for column in liftmart.attributes_of(this) %}
        {{ liftmart.describe_column(
            this, column.sql, descriptions.get(column.name, 'Attribute from the ledger or profiles, as it stood at assignment.')
        ) }}
    {% endfor %}
{% endmacro %}
