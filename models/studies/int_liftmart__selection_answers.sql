{{ config(tags='liftmart_selection_bias') }}

{{ liftmart.no_rows({'study': 'text', 'outcome': 'text', 'terms': ['number']}) }}

{% for study in liftmart.selection_studies() %}
    {% set terms = [] %}
    {% for term in study.terms %}
        {% do terms.append('z' ~ loop.index0) %}
    {% endfor %}
    {% for outcome in study.outcomes %}
        {% set y = 'y' ~ loop.index0 %}
        union all
        select
            {{ liftmart.literal(study.name) }} as study,
            {{ liftmart.literal(outcome) }} as outcome,
            {{ liftmart.array_of(terms + [y]) }} as terms
        from (
            select
                *,
                row_number() over (order by {{ ([y] + terms) | join(', ') }}) as place,
                count(*) over () as n_answers
            from {{ study.sample }} as answers
            where {{ y }} is not null
        ) as ranked
        -- At most 100,000, spread evenly over the sorted answers.
        where floor(place * 1e5 / n_answers) > floor((place - 1) * 1e5 / n_answers)
    {% endfor %}
{% endfor %}
