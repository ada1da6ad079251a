-- It reads liftmart's results, so `liftmart run` builds it last.
with customers as (
    select experiment_id, count(*) as n_customers
    from {{ ref('liftmart', 'experiment_profiles') }}
    group by experiment_id
)

select
    results.experiment_id,
    results.run_id,
    results.verdict,
    results.effect * customers.n_customers as revenue_won,
    results.ci_low * customers.n_customers as at_least,
    results.ci_high * customers.n_customers as at_most
from {{ source('liftmart', 'experiment_results') }} as results
inner join customers on results.experiment_id = customers.experiment_id
where results.metric = 'revenue'
