select
    experiment_id,
    profile_id
from {{ ref('experiment_profiles') }}
group by experiment_id, profile_id
having count(*) > 1 or count(profile_id) = 0 or count(variant) = 0
