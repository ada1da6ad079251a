{% set profiles = ref('experiment_profiles') %}
{% set designs = liftmart.designs(profiles) %}

with
{% for design in designs %}
    terms_{{ loop.index }} as (
        select
            {% for term in design.terms %}
                {{ term.sql }} as {{ term.alias }},
            {% endfor %}
            variant
        from {{ profiles }}
        where experiment_id = {{ liftmart.literal(design.name) }}
    ),

    -- Sums of squares are taken about these centres, so large values keep their variance.
    centres_{{ loop.index }} as (
        select
            {% for term in design.terms %}
                coalesce(avg({{ term.alias }}), 0) as {{ term.alias }}_centre,
                min({{ term.alias }}) as {{ term.alias }}_lowest,
                max({{ term.alias }}) as {{ term.alias }}_highest{{ ',' if not loop.last }}
            {% endfor %}
        from terms_{{ loop.index }}
    ),
{% endfor %}

moments as (
    {% for design in designs %}
        {% set number = loop.index %}
        {% for record in design.records %}
            {{ liftmart.select_moments(design.name, record, 'terms_' ~ number ~ ' cross join centres_' ~ number) }}
            {{ 'union all' if not loop.last }}
        {% endfor %}
        {{ 'union all' if not loop.last }}
    {% endfor %}
)

select * from moments
