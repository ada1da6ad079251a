{% set profiles = ref('experiment_profiles') %}
-- depends_on: {{ ref('int_liftmart__fingerprints') }}
{% set metrics = liftmart.setting('metrics', {}) %}

with pairs as (
    select
        experiment_id,
        variant,
        {{ liftmart.cast('null', 'text') }} as metric,
        {{ liftmart.cast('null', 'number') }} as exposure,
        {{ liftmart.cast('null', 'number') }} as outcome
    from {{ profiles }}
    where false

    {% for name, experiment in liftmart.experiments_to_build().items() if experiment.get('exposure') %}
        {% for metric in liftmart.listed_metrics(experiment) if not metrics[metric].get('numerator') %}
            union all
            select
                experiment_id,
                variant,
                {{ liftmart.literal(metric) }} as metric,
                case
                    when {{ liftmart.quoted(experiment.exposure) }} not in (0, 1) then {{ liftmart.raise_error(liftmart.literal(
                        'Unreadable input: experiments.' ~ name ~ ': the exposure, ' ~ experiment.exposure
                        ~ ', has values other than 0 and 1. Give that metric an at_least.'
                    ), 'number') }}
                    else {{ liftmart.quoted(experiment.exposure) }}
                end as exposure,
                {{ liftmart.quoted(metric) }} as outcome
            from {{ profiles }}
            where experiment_id = {{ liftmart.literal(name) }}
        {% endfor %}
    {% endfor %}
)

select
    experiment_id,
    metric,
    variant,
    count(*) as n_assigned,
    count(exposure + outcome) as n_known,
    count(case when exposure = 1 then outcome end) as n_exposed,
    count(case when exposure = 1 and outcome <> 0 then 1 end) as n_exposed_with_outcome,
    count(case when exposure = 0 and outcome <> 0 then 1 end) as n_unexposed_with_outcome,
    avg(case when exposure = 1 then outcome end) as exposed_mean,
    avg(case when exposure = 0 then outcome end) as unexposed_mean
from pairs
group by experiment_id, metric, variant
