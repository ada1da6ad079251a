{{ config(liftmart.storage('table', tags='liftmart_selection_bias')) }}

-- A row for each person and each auxiliary or outcome. Outcomes follow the auxiliaries in `place`.
with cells as (
    {{ liftmart.select_rows({
        'study': 'text', 'side': 'text', 'person': 'integer', 'weight': 'number', 'place': 'integer', 'outcome': 'text',
        'amount': 'number', 'label': 'text',
    }) }}

    {% for side in liftmart.selection_sides() %}
        {% set numbers, names = side.numbers + side.outcomes.values() | list, [none] * side.numbers | length + side.outcomes | list %}
        union all
        select
            {{ liftmart.literal(side.study) }},
            '{{ side.key }}',
            person,
            weight,
            place,
            outcome,
            case place {% for number in numbers %}when {{ loop.index }} then number_{{ loop.index }} {% endfor %} end,
            case place {% for label in side.labels %}when {{ loop.index }} then label_{{ loop.index }} {% endfor %} end
        from (
            select
                {% for number in numbers %}
                    {{ number }} as number_{{ loop.index }},
                {% endfor %}
                {% for label in side.labels %}
                    {{ label }} as label_{{ loop.index }},
                {% endfor %}
                {{ side.weight }} as weight,
                {{ liftmart.row_order() }} as person
            from {{ side.relation }} as raw
        ) as people
        cross join (
            {{ liftmart.select_rows({'place': 'integer', 'outcome': 'text'}, zip(range(1, names | length + 1), names) | list) }}
        ) as places
    {% endfor %}
),

centres as (
    select study, place, avg(amount) as centre
    from cells
    where side = 'sample'
    group by study, place
)

-- A number is taken about the sample's mean. A level counts 1, and an unknown number is a level too.
select
    study,
    side,
    person,
    weight,
    place,
    outcome,
    case when amount is null then coalesce(label, '(unknown)') end as label,
    label is not null as is_category,
    coalesce(amount - coalesce(centre, 0), 1) as term_value,
    amount,
    centre
from cells
left join centres using (study, place)
where outcome is null or amount is not null
