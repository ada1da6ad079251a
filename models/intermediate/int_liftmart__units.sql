{{ config(materialized='view') }}

{% set profiles = ref('experiment_profiles') %}
{% set cohort = ref('int_liftmart__cohort') %}
{% set designs = liftmart.designs(profiles) %}

{{ liftmart.no_rows({
    'experiment_id': 'text', 'metric': 'text', 'variant': 'text', 'stratum': 'text', 'phase': 'integer',
    'unit_id': 'text', 'n_profiles': 'integer', 'centre': 'number', 'is_zero': 'boolean',
    'is_at_floor': 'integer', 'is_at_ceiling': 'integer', 'outcome': 'number', 'denominator': 'number', 'terms': ['number'],
}) }}

{% for design in designs %}
    {% for record in design.records if record.kind == 'outcome' %}
        {% set terms = [] %}
        {% for term in liftmart.unit_terms(design, record)[0] %}
            {% do terms.append('t' ~ loop.index0) %}
        {% endfor %}
        {# Each branch has its own CTEs, so that a query for one metric computes no other. #}
        union all
        select * from (
            with {{ liftmart.term_ctes(dict(design, records=[record]), profiles, cohort) }}

            units as ({{ liftmart.select_units(design, record) }})

            select
                {{ liftmart.literal(design.name) }} as experiment_id,
                {{ liftmart.literal(record.metric) }} as metric,
                variant,
                stratum,
                phase,
                unit_id,
                n_profiles,
                centre,
                is_zero,
                is_at_floor,
                is_at_ceiling,
                t0 as outcome,
                {{ 't1' if record.denominator or design.sums else liftmart.cast('1', 'number') }} as denominator,
                {{ liftmart.array_of(terms) }} as terms
            from units
        ) as units
    {% endfor %}
{% endfor %}
