{{ config(liftmart.storage('table')) }}

select
    experiments.*,
    fingerprints.reach_from,
    fingerprints.reach_until,
    fingerprints.measured_until
from {{ ref('cfg_liftmart__experiments') }} as experiments
inner join {{ ref('int_liftmart__fingerprints') }} as fingerprints on experiments.experiment_id = fingerprints.experiment_id
where not fingerprints.is_reused
