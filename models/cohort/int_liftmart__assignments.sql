{{ config(liftmart.storage('table')) }}

{% set entries, repeats = ref('int_liftmart__entries'), ref('int_liftmart__repeated_entries') %}
{% set profiles, to_build = ref('stg_liftmart__profiles'), ref('int_liftmart__experiments_to_build') %}
{% set from_ledger, columns = liftmart.attributes_of(ref('stg_liftmart__ledger')), liftmart.metric_columns() %}
{% set outcomes = columns | rejectattr('is_past') | map(attribute='attribute') | select | map('lower') | list %}
{% set pasts = columns | selectattr('is_past') | map(attribute='attribute') | select | map('lower') | list %}
{% set baseline, from_profiles = liftmart.named_under(['covariates', 'segments'], from_ledger) | map(attribute='key') | list, [] %}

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

-- After a restart, whatever describes a profile comes from before it first met the treatment.
exposed as (
    select
        firsts.experiment_id,
        -- Here a period goes by the id of its place, which is what `profiles` and `where` mean.
        {{ liftmart.source_id('firsts') }} as profile_id,
        firsts.profile_id as liftmart_unit_id,
        firsts.variant,
        firsts.assigned_at,
        {% for attribute in from_ledger %}
            {% if attribute.name | lower in baseline + pasts and attribute.name | lower not in outcomes %}
                case
                    when
                        earlier.profile_id is not null and ({{ 'true' if attribute.name | lower in pasts else 'false' }}
                        or firsts.experiment_id in (
                            select named.experiment_id from {{ ref('cfg_liftmart__experiment_entries') }} as named
                            where named.list_name in ('covariates', 'segments')
                                and lower(named.entry) = {{ liftmart.literal(attribute.name | lower) }}
                        ))
                        then earlier.{{ attribute.sql }}
                    else firsts.{{ attribute.sql }}
                end as {{ attribute.sql }},
            {% else %}
                firsts.{{ attribute.sql }},
            {% endif %}
        {% endfor %}
        firsts.liftmart_row,
        firsts.liftmart_in_conflict,
        firsts.liftmart_n_assigned_rows,
        firsts.liftmart_n_rows,
        to_build.where_key as liftmart_where,
        coalesce(earlier.assigned_at, firsts.assigned_at) as liftmart_exposed_at
    from firsts
    inner join {{ to_build }} as to_build on firsts.experiment_id = to_build.experiment_id
    left join {{ ref('int_liftmart__earlier_entries') }} as earlier
        on firsts.experiment_id = earlier.experiment_id and firsts.profile_id = earlier.profile_id
),

{% set are_linked = liftmart.has_links() and liftmart.setting('profiles') %}
{% if are_linked %}
    -- A profile with no row of its own takes that of the first id that it was linked to before its exposure.
    lenders as (
        select
            exposed.liftmart_row,
            links.alias_id,
            row_number() over (partition by exposed.liftmart_row order by links.linked_at, links.alias_id) as place
        from exposed
        inner join {{ ref('int_liftmart__profile_links') }} as links
            on
                exposed.experiment_id = links.experiment_id and exposed.profile_id = links.profile_id
                and exposed.liftmart_exposed_at >= links.certain_from
        inner join {{ profiles }} as profiles
            on links.alias_id = profiles.profile_id and {{ liftmart.stood_at('exposed.liftmart_exposed_at') }}
        left join {{ profiles }} as own
            on exposed.profile_id = own.profile_id and {{ liftmart.stood_at('exposed.liftmart_exposed_at', 'own') }}
        where own.profile_id is null
    ),
{% endif %}

-- On BigQuery a table's name hides a column's, and `where` may name any attribute.
liftmart_described as (
    select
        -- The ledger's copy of an attribute wins: it was written at assignment.
        {% for attribute in liftmart.attributes_of(profiles) if not liftmart.find_column(from_ledger, attribute.name) %}
            {% do from_profiles.append(attribute) %}
            profiles.{{ attribute.sql }},
        {% endfor %}
        exposed.*
    from exposed
    {% if are_linked %}
        left join lenders on exposed.liftmart_row = lenders.liftmart_row and lenders.place = 1
    {% endif %}
    left join {{ profiles }} as profiles
        on
            {{ 'coalesce(lenders.alias_id, exposed.profile_id)' if are_linked else 'exposed.profile_id' }} = profiles.profile_id
            and {{ liftmart.stood_at('exposed.liftmart_exposed_at') }}
)

-- depends_on: {{ ref('cfg_liftmart__experiment_entries') }}
select
    {% for attribute in from_profiles + from_ledger %}
        {{ attribute.sql }},
    {% endfor %}
    experiment_id,
    liftmart_unit_id as profile_id,
    variant,
    assigned_at,
    liftmart_row,
    liftmart_in_conflict,
    liftmart_n_assigned_rows,
    liftmart_n_rows,
    liftmart_exposed_at,
    {{ liftmart.bucket_of('liftmart_unit_id') }} as liftmart_bucket,
    case
        when variant is null then 'unassigned'
        when liftmart_in_conflict then 'conflict'
        {% for where in liftmart.setting('experiments', {}).values() | map(attribute='where') | select | unique(case_sensitive=true) %}
            when liftmart_where = '{{ local_md5(where) }}'
                then case cast({{ liftmart.condition(where, liftmart.setting('ledger')) }} as boolean)
                    when true then 'analysed'
                    when false then 'excluded'
                    else 'undecided'
                end
        {% endfor %}
        else 'analysed'
    end as liftmart_status
from liftmart_described
