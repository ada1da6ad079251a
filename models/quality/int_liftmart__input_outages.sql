{{ config(liftmart.storage('table', tags='liftmart_logs')) }}

with totals as (
    select input_name, selector, sum(n_events) as n_events
    from {{ ref('int_liftmart__input_counts') }}
    where is_visible
    group by input_name, selector
),

inputs as (
    select distinct log_name, input_name from {{ ref('cfg_liftmart__readers') }}
)

-- An outage with `only` spares an input that shares no event with the rows that it picks out.
select
    inputs.input_name,
    outages.outage_from,
    outages.outage_until,
    outages.is_masked
from inputs
inner join {{ ref('cfg_liftmart__outages') }} as outages on inputs.log_name = outages.log_name
left join totals as picked on outages.selector = picked.input_name and picked.selector is null
left join totals as shared on inputs.input_name = shared.input_name and outages.selector = shared.selector
where not coalesce(picked.n_events > 0 and shared.n_events = 0, false)
