{{ config(liftmart.storage('view')) }}

select
    ledger.experiment_id,
    ledger.variant,
    {% if liftmart.has_switchbacks() %}
        -- Each period of a place is a profile of its own.
        {% set start = 'substr(' ~ liftmart.cast('coalesce(periods.starts_at, ledger.assigned_at)', 'text') ~ ', 1, 19)' %}
        coalesce({{ liftmart.place_of('ledger') }} || ' @ ' || {{ start }}, ledger.profile_id) as profile_id,
        coalesce(periods.starts_at, ledger.assigned_at, experiments.starts_at) as assigned_at,
        coalesce(periods.is_interrupted, false) as liftmart_is_interrupted,
    {% else %}
        ledger.profile_id,
        -- A ledger with no times assigned everyone at the start.
        coalesce(ledger.assigned_at, experiments.starts_at) as assigned_at,
    {% endif %}
    {% for attribute in liftmart.attributes_of(ref('stg_liftmart__ledger')) %}
        ledger.{{ attribute.sql }},
    {% endfor %}
    ledger.liftmart_row
from {{ ref('stg_liftmart__ledger') }} as ledger
inner join {{ ref('cfg_liftmart__experiments') }} as experiments on ledger.experiment_id = experiments.experiment_id
left join {{ ref('int_liftmart__ledger_strays') }} as believed on ledger.experiment_id = believed.experiment_id
{% if liftmart.has_switchbacks() %}
    left join {{ ref('int_liftmart__switchback_periods') }} as periods on ledger.liftmart_row = periods.liftmart_row
{% endif %}
where
    {{ liftmart.is_in_enrolment('ledger.assigned_at') }}
    -- Rows with no profile, no time, a stray time or a stray variant are left out. The guard counts them.
    and ledger.profile_id is not null
    and (not ledger.liftmart_has_times or ledger.assigned_at between believed.usual_from and believed.usual_until)
    and not exists (
        select 1 from {{ ref('int_liftmart__ledger_quality') }} as variants
        where variants.is_stray and variants.experiment_id = ledger.experiment_id and variants.variant = ledger.variant
    )
