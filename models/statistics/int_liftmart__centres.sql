{{ config(liftmart.storage('step')) }}

{% set profiles = ref('experiment_profiles') %}
{% set numbers = {} %}
{% for column in liftmart.numbered_columns() %}
    {% do numbers.update({column.name: liftmart.cast(column.sql, 'number')}) %}
{% endfor %}
{% for column in liftmart.baseline_columns(profiles, ['covariates']) if column.number %}
    {% do numbers.update({'liftmart_' ~ column.key: column.number}) %}
{% endfor %}

with summaries as (
    select
        {% for number in numbers.values() %}
            avg({{ number }}) as mean_{{ loop.index }},
            min({{ number }}) as lowest_{{ loop.index }},
            max({{ number }}) as highest_{{ loop.index }},
            count({{ number }}) as n_known_{{ loop.index }},
        {% endfor %}
        experiment_id,
        count(*) as n_profiles
    from {{ profiles }}
    group by experiment_id
),

numbers as (
    {{ liftmart.select_rows({'column_name': 'text', 'place': 'integer'}, zip(numbers, range(1, numbers | length + 1)) | list) }}
)

-- Moments are taken about these means, so that large values keep their variance.
select
    {% for statistic in ['mean', 'lowest', 'highest', 'n_known'] %}
        case numbers.place
            {% for number in numbers %}
                when {{ loop.index }} then summaries.{{ statistic }}_{{ loop.index }}
            {% endfor %}
            when 0 then 0
        end as {{ statistic }},
    {% endfor %}
    summaries.experiment_id,
    summaries.n_profiles,
    numbers.place,
    numbers.column_name
from summaries
cross join numbers
