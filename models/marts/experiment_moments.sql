-- depends_on: {{ ref('int_liftmart__assignments') }}
{% set profiles = ref('experiment_profiles') %}
{% set cohort, windows = ref('int_liftmart__cohort'), ref('int_liftmart__windows') %}
{% set designs = liftmart.designs(profiles) %}

with
{% for design in designs %}
    {{ liftmart.term_ctes(design, profiles, cohort, windows) }}
{% endfor %}

moments as (
    {% for design in designs %}
        {% for record in design.records if not record.quantile %}
            {{ liftmart.select_moments(design, record) }}
            {{ 'union all' if not loop.last }}
        {% endfor %}
        {{ 'union all' if not loop.last }}
    {% endfor %}
)

select * from moments
