{% set entries = ref('int_liftmart__entries') %}
{% set repeats = ref('int_liftmart__repeated_entries') %}
{% set ledger_attributes = liftmart.attributes_of(ref('stg_liftmart__ledger')) %}
{% set profiles = ref('stg_liftmart__profiles') %}
{% set profile_attributes = liftmart.attributes_of(profiles) %}
{% set to_build = liftmart.experiments_to_build() %}
{% set has_others = to_build != liftmart.setting('experiments', {}) or liftmart.setting('other_experiments') %}

with firsts as (
    select
        entries.*,
        false as liftmart_in_conflict,
        case when variant is null then 0 else 1 end as liftmart_n_assigned_rows,
        1 as liftmart_n_rows,
        1 as liftmart_rank
    from {{ entries }} as entries
    {{ liftmart.where_not_in(repeats, 'entries', 'liftmart_row') }}

    union all

    select * from {{ repeats }}
    where liftmart_rank = 1
),

ranked as (
    select firsts.* from firsts
    {% if has_others %}
        -- Other experiments matter only where they share profiles with those being built.
        left join (
            select distinct profile_id from {{ entries }}
            where experiment_id in ({{ liftmart.literals(to_build) }})
        ) as own on firsts.profile_id = own.profile_id
        where own.profile_id is not null or firsts.experiment_id in ({{ liftmart.literals(to_build) }})
    {% endif %}
),

-- After a restart, whatever describes a profile comes from before it first met the treatment.
exposed as (
    select
        ranked.experiment_id,
        ranked.profile_id,
        ranked.variant,
        ranked.assigned_at,
        {% for attribute in ledger_attributes %}
            {% set adjusted = liftmart.experiments_adjusted_by(attribute.name) %}
            {% if adjusted %}
                case
                    when earlier.profile_id is not null and ranked.experiment_id in ({{ liftmart.literals(adjusted) }})
                        then earlier.{{ attribute.sql }}
                    else ranked.{{ attribute.sql }}
                end as {{ attribute.sql }},
            {% else %}
                ranked.{{ attribute.sql }},
            {% endif %}
        {% endfor %}
        ranked.liftmart_row,
        ranked.liftmart_stopped_at,
        ranked.liftmart_in_conflict,
        ranked.liftmart_n_assigned_rows,
        ranked.liftmart_n_rows,
        coalesce(earlier.assigned_at, ranked.assigned_at) as liftmart_exposed_at
    from ranked
    left join {{ ref('int_liftmart__earlier_entries') }} as earlier
        on ranked.experiment_id = earlier.experiment_id and ranked.profile_id = earlier.profile_id
),

described as (
    select
        -- The ledger's copy of an attribute wins: it was written at assignment.
        {% for attribute in profile_attributes if not liftmart.find_column(ledger_attributes, attribute.name) %}
            profiles.{{ attribute.sql }},
        {% endfor %}
        exposed.*
    from exposed
    {% if liftmart.setting('profiles') %}
        left join {{ profiles }} as profiles on {{ liftmart.describes('profiles', 'exposed', 'liftmart_exposed_at') }}
    {% endif %}
)

select
    *,
    case
        when variant is null then 'unassigned'
        when liftmart_in_conflict then 'conflict'
        {% for name, experiment in to_build.items() if experiment.get('where') %}
            when experiment_id = {{ liftmart.literal(name) }}
                {% set condition = liftmart.condition(experiment.where, ledger_attributes + profile_attributes) %}
                then case {{ liftmart.cast(condition, 'boolean') }}
                    when true then 'analysed'
                    when false then 'excluded'
                    else 'undecided'
                end
        {% endfor %}
        else 'analysed'
    end as liftmart_status
from described
