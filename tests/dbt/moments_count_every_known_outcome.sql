{% set metrics = liftmart.setting('metrics', {}) %}

with sides as (
    select
        experiment_id,
        metric,
        variant,
        n_profiles as balance
    from {{ ref('experiment_moments') }}
    where record = 'outcome'

    union all

    select
        experiment_id,
        metric,
        variant,
        -n_complete as balance
    from {{ ref('metric_coverage') }}
    where
        false
        {% for name, experiment in liftmart.setting('experiments', {}).items() %}
            {% for metric in liftmart.listed_metrics(experiment) if not metrics[metric].get('quantile') %}
                or (experiment_id = {{ liftmart.literal(name) }} and metric = {{ liftmart.literal(metric) }})
            {% endfor %}
        {% endfor %}
)

select
    experiment_id,
    metric,
    variant
from sides
group by experiment_id, metric, variant
having sum(balance) <> 0
