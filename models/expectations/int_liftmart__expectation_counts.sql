{{ config(liftmart.storage('table', tags='liftmart_expectations')) }}

-- Only these counts leave the warehouse. Great Expectations judges them.
select
    source_name,
    cast(place as bigint) as place,
    cast(coalesce(n_rows, 0) as bigint) as n_rows,
    cast(coalesce(n_missing, 0) as bigint) as n_missing,
    cast(coalesce(n_unexpected, 0) as bigint) as n_unexpected,
    observed
from (
    {{ liftmart.select_rows({
        'source_name': 'text', 'place': 'integer', 'n_rows': 'integer', 'n_missing': 'integer', 'n_unexpected': 'integer', 'observed': 'number',
    }) }}

    {% for label, settings in liftmart.sources_by_label().items() %}
        {# A run parses the project without the expectations, so each source's ref is named in any case. #}
        {% do ref(settings.ref) if settings.get('ref') and not execute %}
        {% if execute and settings.get('expectations') and label in liftmart.setting('sources_to_validate', [label]) %}
            {% set source, in_one_pass = liftmart.open_source(settings, label), {} %}
            {% for expectation in settings.expectations %}
                {% if expectation.type.endswith('unique') %}
                    union all
                    select {{ liftmart.literal(label) }}, {{ loop.index }}, n_rows, n_missing, n_unexpected, observed
                    from ({{ liftmart.select_uniqueness(source, expectation) }}) as counts
                {% else %}
                    {% do in_one_pass.update({loop.index: expectation}) %}
                {% endif %}
            {% endfor %}
            {% if in_one_pass %}
                union all
                select {{ liftmart.literal(label) }}, place, n_rows, n_missing, n_unexpected, observed
                from ({{ liftmart.select_expectation_counts(source, in_one_pass) }}) as counts
            {% endif %}
        {% endif %}
    {% endfor %}
) as counts
