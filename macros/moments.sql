{#
    One row for each variant: the count, the means and the covariance matrix of a record's terms.
    The first term is the outcome. Profiles whose outcome is unknown are left out;
    an unknown covariate takes the experiment's mean, beside a term that marks it.
#}
{% macro select_moments(experiment, record, relation) %}
    {% set outcome = record.terms[0].alias %}
    {% set names, covariates, deviations, means, covariances = [], [], [], [], [] %}
    {% for term in record.terms %}
        {% set deviation = 'coalesce(' ~ term.alias ~ ' - ' ~ term.alias ~ '_centre, 0)' %}
        {% do names.append(liftmart.literal(term.name)) %}
        {% do covariates.append(liftmart.literal(term.covariate)) %}
        {% do deviations.append(deviation) %}
        {% do means.append('avg(' ~ deviation ~ ') + min(' ~ term.alias ~ '_centre)') %}
        {% for earlier in deviations %}
            {% do covariances.append('covar_pop(' ~ deviation ~ ', ' ~ earlier ~ ')') %}
        {% endfor %}
    {% endfor %}
    select
        {{ liftmart.literal(experiment) }} as experiment_id,
        {{ liftmart.literal(record.metric) }} as metric,
        variant,
        count(*) as n,
        {{ liftmart.array_of(names) }} as terms,
        {{ liftmart.array_of(covariates) }} as covariates,
        {{ liftmart.array_of(means) }} as means,
        {{ liftmart.array_of(covariances) }} as covariances,
        avg(power({{ deviations[0] }}, 3))
            - 3 * avg({{ deviations[0] }}) * {{ covariances[0] }}
            - power(avg({{ deviations[0] }}), 3) as third_moment,
        min({{ outcome }}) as lowest,
        max({{ outcome }}) as highest,
        count(case when {{ outcome }} = 0 then 1 end) as n_zero,
        count(case when {{ outcome }} = 1 then 1 end) as n_one,
        count(case when {{ outcome }} = {{ outcome }}_lowest then 1 end) as n_at_floor,
        count(case when {{ outcome }} = {{ outcome }}_highest then 1 end) as n_at_ceiling
    from {{ relation }}
    where {{ outcome }} is not null
    group by variant
{% endmacro %}
