{{ config(materialized='view') }}

{% set profiles = ref('experiment_profiles') %}
{% set cohort, windows = ref('int_liftmart__cohort'), ref('int_liftmart__windows') %}
{% set designs = liftmart.designs(profiles) %}

{% for design in designs %}
    {% for record in design.records if record.kind == 'outcome' %}
        {% set terms = [] %}
        {% for term in liftmart.unit_terms(design, record)[0] %}
            {% do terms.append('t' ~ loop.index0) %}
        {% endfor %}
        {# Each branch has its own CTEs, so that a query for one metric computes no other. #}
        select * from (
            with {{ liftmart.term_ctes(dict(design, records=[record]), profiles, cohort, windows) }}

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
                {{ liftmart.array_of(terms) }} as terms
            from units
        ) as units
        {{ 'union all' if not loop.last }}
    {% endfor %}
    {{ 'union all' if not loop.last }}
{% endfor %}
