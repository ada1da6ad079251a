{% set ledger_attributes = liftmart.attributes_of(ref('stg_liftmart__ledger')) %}
{% set profile_attributes = liftmart.attributes_of(ref('stg_liftmart__profiles')) %}

with enrolled as (
    select
        ledger.experiment_id,
        ledger.profile_id,
        ledger.variant,
        {% for attribute in ledger_attributes %}
            ledger.{{ attribute.sql }},
        {% endfor %}
        ledger.liftmart_row,
        experiments.stopped_at as liftmart_stopped_at,
        -- A ledger with no times assigned everyone at the start.
        coalesce(ledger.assigned_at, experiments.starts_at) as assigned_at
    from {{ ref('stg_liftmart__ledger') }} as ledger
    inner join {{ ref('stg_liftmart__experiments') }} as experiments
        on ledger.experiment_id = experiments.experiment_id
    where
        coalesce(ledger.assigned_at >= experiments.starts_at, true)
        and coalesce(ledger.assigned_at < experiments.ends_at, true)
        and coalesce(coalesce(ledger.assigned_at, experiments.starts_at) <= experiments.as_of, true)
),

ranked as (
    select
        *,
        row_number() over (
            partition by experiment_id, profile_id
            order by variant is null, assigned_at, liftmart_row
        ) as liftmart_rank,
        min(variant) over profile <> max(variant) over profile as liftmart_in_conflict,
        count(variant) over profile as liftmart_n_assigned_rows,
        count(*) over profile as liftmart_n_rows
    from enrolled
    window profile as (partition by experiment_id, profile_id)
),

described as (
    select
        -- The ledger's copy of an attribute wins: it was written at assignment.
        {% for attribute in profile_attributes if not liftmart.find_column(ledger_attributes, attribute.name) %}
            profiles.{{ attribute.sql }},
        {% endfor %}
        ranked.*
    from ranked
    left join {{ ref('stg_liftmart__profiles') }} as profiles
        on
            ranked.profile_id = profiles.profile_id
            and coalesce(ranked.assigned_at >= profiles.liftmart_valid_from, true)
            and coalesce(ranked.assigned_at < profiles.liftmart_valid_until, true)
    where ranked.liftmart_rank = 1
)

select
    *,
    coalesce(assigned_at >= liftmart_stopped_at, false) as liftmart_is_after_stop,
    case
        when variant is null then 'unassigned'
        when liftmart_in_conflict then 'conflict'
        {% for name, experiment in liftmart.setting('experiments', {}).items() if experiment.get('where') %}
            when experiment_id = {{ liftmart.literal(name) }}
                then case {{ liftmart.cast(liftmart.condition(experiment.where), 'boolean') }}
                    when true then 'analysed'
                    when false then 'excluded'
                    else 'undecided'
                end
        {% endfor %}
        else 'analysed'
    end as liftmart_status
from described
