select moments.*
from {{ ref('experiment_moments') }} as moments
inner join {{ ref('metric_coverage') }} as coverage
    on
        moments.experiment_id = coverage.experiment_id
        and moments.metric = coverage.metric
        and moments.variant = coverage.variant
where moments.n <> coverage.n_complete
