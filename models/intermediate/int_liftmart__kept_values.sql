{% set windows = ref('int_liftmart__windows') %}
{% set columns = liftmart.kept_columns() %}

{% if columns %}

with compared as (
    select
        {% for column in columns %}
            {% set keeping = liftmart.literals(liftmart.experiments_keeping('metrics.' ~ column.metric)) %}
            case
                when cohort.experiment_id in ({{ keeping }}) and ({{ column.has_expired }}) then published.{{ column.name }}
            end as liftmart_kept_{{ column.number }},
            abs(published.{{ column.name }}) as size_{{ column.number }},
        {% endfor %}
        cohort.experiment_id,
        cohort.liftmart_row
    from {{ windows }} as cohort
    left join {{ liftmart.published('experiment_profiles') }} as published
        on {{ liftmart.is_published_as('cohort', 'published') }}
)

select
    {% for column in columns %}
        liftmart_kept_{{ column.number }},
        {% if column.cap %}
            -- Kept values were capped once, and the rest must share that cap.
            case
                when count(liftmart_kept_{{ column.number }}) over (partition by experiment_id) > 0
                    then nullif(max(size_{{ column.number }}) over (partition by experiment_id), 0)
            end as liftmart_kept_cap_{{ column.number }},
        {% endif %}
    {% endfor %}
    liftmart_row
from compared

{% else %}

{{ liftmart.no_rows({'liftmart_row': 'integer'}) }}

{% endif %}
