-- depends_on: {{ ref('int_liftmart__assignments') }}
{% set profiles, cohort = ref('experiment_profiles'), ref('int_liftmart__cohort') %}
{% set designs = liftmart.designs(profiles) %}

with
{% for design in designs %}
    {{ liftmart.term_ctes(design, profiles, cohort) }}
{% endfor %}

moments as (
    {{ liftmart.no_rows({
        'experiment_id': 'text', 'record': 'text', 'metric': 'text', 'variant': 'text', 'stratum': 'text',
        'phase': 'integer', 'slice_by': 'text', 'slice': 'text', 'n': 'integer', 'n_profiles': 'integer',
        'df': 'number', 'centre': 'number', 'terms': ['text'], 'roles': ['text'], 'covariates': ['text'],
        'means': ['number'], 'covariances': ['number'], 'mean_square': 'number', 'mean_cube': 'number',
        'lowest': 'number', 'highest': 'number', 'n_zero': 'integer', 'n_at_floor': 'integer',
        'n_at_ceiling': 'integer', 'is_binary': 'boolean',
    }) }}
    {% for design in designs %}
        {% for record in design.records if not record.quantile %}
            union all
            {{ liftmart.select_moments(design, record) }}
        {% endfor %}
    {% endfor %}
)

select * from moments
