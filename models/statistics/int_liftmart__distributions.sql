{{ config(liftmart.storage('step', tags='liftmart_quantiles')) }}

select
    experiment_id, record, metric, variant, stratum, phase, slice_by, slice, bin,
    {% for sum in ['n_values', 'mass', 'squares', 'products', 'n_units', 'n_profiles'] %}
        {{ liftmart.cast('sum(copies * ' ~ sum ~ ')', 'number') }} as {{ sum }},
    {% endfor %}
    min(lowest) as lowest,
    max(highest) as highest
from {{ ref('int_liftmart__unit_bins') }}
inner join (select analysis_id, experiment_id, metric from {{ ref('int_liftmart__analyses') }}) as analyses using (analysis_id)
group by experiment_id, record, metric, variant, stratum, phase, slice_by, slice, bin
