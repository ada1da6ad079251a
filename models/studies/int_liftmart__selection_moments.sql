{{ config(tags='liftmart_selection_bias') }}

{{ liftmart.no_rows({
    'study': 'text',
    'outcome': 'text',
    'auxiliaries': ['text'],
    'levels': ['text'],
    'centres': ['number'],
    'n': 'integer',
    'is_binary': 'boolean',
    'products': ['number'],
    'squared_weight_products': ['number'],
}) }}

{% for study in liftmart.selection_studies() %}
    {% set auxiliaries, levels, centres, terms = [], [], [], [] %}
    {% for term in study.terms %}
        {% do auxiliaries.append(liftmart.literal(term.auxiliary)) %}
        {% do levels.append(liftmart.literal(term.level)) %}
        {% do centres.append(liftmart.cast(term.centre, 'number')) %}
        {% do terms.append('z' ~ loop.index0) %}
    {% endfor %}

    {% for outcome in study.outcomes %}
        {% set y = 'y' ~ loop.index0 %}
        union all
        select
            {{ liftmart.literal(study.name) }} as study,
            {{ liftmart.literal(outcome) }} as outcome,
            {{ liftmart.array_of(auxiliaries, 'text') }} as auxiliaries,
            {{ liftmart.array_of(levels, 'text') }} as levels,
            {{ liftmart.array_of(centres + ['min(centre)']) }} as centres,
            count(*) as n,
            count(case when {{ y }} not in (0, 1) then 1 end) = 0 as is_binary,
            {{ liftmart.cross_products(terms + ['(' ~ y ~ ' - centre)'], 'w') }} as products,
            null as squared_weight_products
        from {{ study.sample }} as answers
        cross join (select avg({{ y }}) as centre from {{ study.sample }} as answers) as centres
        where {{ y }} is not null
    {% endfor %}

    {% if study.population %}
        union all
        select
            {{ liftmart.literal(study.name) }} as study,
            null as outcome,
            {{ liftmart.array_of(auxiliaries, 'text') }} as auxiliaries,
            {{ liftmart.array_of(levels, 'text') }} as levels,
            {{ liftmart.array_of(centres) }} as centres,
            count(*) as n,
            false as is_binary,
            {{ liftmart.cross_products(terms, 'w') }} as products,
            {{ liftmart.cross_products(terms, 'w * w') if study.is_weighted else 'null' }} as squared_weight_products
        from {{ study.population }} as everyone
    {% endif %}
{% endfor %}
