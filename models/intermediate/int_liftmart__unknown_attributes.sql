{{ config(tags='liftmart_kept') }}

{% set assignments = ref('int_liftmart__assignments') %}
{% set to_build = liftmart.experiments_to_build() %}
{% set is_analysed = "liftmart_status = 'analysed'" %}

{{ liftmart.no_rows({
    'experiment_id': 'text', 'attribute_name': 'text', 'n_profiles': 'integer', 'n_unknown': 'integer', 'n_left_out': 'integer',
}) }}

{% for attribute in liftmart.attributes_of(assignments) if liftmart.is_undated(attribute.name) %}
    {% set is_known = "coalesce(" ~ liftmart.as_text(attribute) ~ ", '') <> ''" %}
    union all
    select
        experiment_id,
        {{ liftmart.literal(attribute.name) }} as attribute_name,
        count(*) as n_profiles,
        count(case when not {{ is_known }} then 1 end) as n_unknown,
        -- Those whom `where` leaves out for having no value, or for having one.
        greatest(
            {% for side in ['not ' ~ is_known, is_known] %}
                case
                    when count(case when {{ side }} and {{ is_analysed }} then 1 end) = 0
                        then count(case when {{ side }} then 1 end)
                    else 0
                end,
            {% endfor %}
            count(case when not {{ is_known }} and liftmart_status = 'undecided' then 1 end)
        ) as n_left_out
    from {{ assignments }}
    where variant is not null and experiment_id in ({{ liftmart.literals(to_build) }})
    group by experiment_id
{% endfor %}
