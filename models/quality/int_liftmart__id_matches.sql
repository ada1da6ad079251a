{% set source_ids, spans = ref('int_liftmart__source_ids'), ref('int_liftmart__log_spans') %}
{% set outcomes = liftmart.windows() | rejectattr('opens', 'lt', 0) | list %}
{% set longest = ([0] + outcomes | map(attribute='closes') | list) | max %}
{% set counts = [
    'n_judged', 'n_matched', 'n_rounded', 'n_mature', 'n_mature_matched', 'n_seen_once',
    'n_before_by_text', 'n_after_by_text', 'n_before_by_number', 'n_after_by_number',
] %}

-- The assignments that a source could know of, and those that have had a whole window to show in it.
with sources as (
    select
        'profiles' as source_name,
        {{ liftmart.stated_time(none) }} as known_from,
        {{ liftmart.stated_time(none) }} as known_until,
        {{ liftmart.stated_time(none) }} as mature_until
    from (select 1 as one) as one_row
    where {{ 'true' if liftmart.setting('profiles') else 'false' }}

    {% for log in liftmart.setting('logs', {}) %}
        {% set own = outcomes | selectattr('log', 'eq', log) | list %}
        {% set shortest = own | map(attribute='closes') | min if own else 0 %}
        union all
        select
            'logs.' || log_name as source_name,
            case
                when expired_from is not null then complete_from
                else {{ liftmart.add_seconds('complete_from', -86400 - (own | map(attribute='opens') | max if own else 0)) }}
            end as known_from,
            last_event_at as known_until,
            {{ liftmart.add_seconds('complete_until', -shortest) if own else liftmart.stated_time(none) }} as mature_until
        from {{ spans }}
        where log_name = {{ liftmart.literal(log) }}
    {% endfor %}
),

totals as (
    select
        source_name,
        {% for order, key in liftmart.id_orders('profile_id').items() %}
            min({{ key }}) as first_by_{{ order }},
            max({{ key }}) as last_by_{{ order }},
        {% endfor %}
        count(*) as n_ids,
        sum(n_rows) as n_rows,
        sum(is_in_ledger) as n_ids_in_ledger,
        sum({{ liftmart.is_rounded('profile_id') }}) as n_ids_rounded
    from {{ source_ids }}
    group by source_name
),

spellings as (
    select
        source_name,
        loose_id,
        count(*) as n_spellings,
        min(profile_id) as one_spelling,
        max(profile_id) as other_spelling
    from {{ source_ids }}
    group by source_name, loose_id
),

assigned as (
    select
        experiment_id,
        profile_id,
        assigned_at,
        liftmart_status,
        {{ liftmart.loose_id('profile_id') }} as loose_id,
        {{ liftmart.id_shape('profile_id') }} as shape,
        {{ liftmart.is_rounded('profile_id') }} as is_rounded
    from {{ ref('int_liftmart__assignments') }}
    where variant is not null and experiment_id in ({{ liftmart.literals(liftmart.experiments_to_build()) }})
),

judged as (
    select
        assigned.*,
        sources.source_name,
        same.n_rows,
        spellings.n_spellings,
        case when assigned.assigned_at <= sources.mature_until then 1 else 0 end as is_mature,
        case when same.profile_id is null then 0 else 1 end as is_matched,
        -- The source has this id in another spelling.
        case
            when spellings.one_spelling <> assigned.profile_id then spellings.one_spelling
            when spellings.n_spellings > 1 then spellings.other_spelling
        end as respelling
    from assigned
    cross join sources
    left join {{ source_ids }} as same
        on sources.source_name = same.source_name and assigned.profile_id = same.profile_id
    left join spellings on sources.source_name = spellings.source_name and assigned.loose_id = spellings.loose_id
    where
        sources.source_name = 'profiles' or (
            assigned.liftmart_status = 'analysed'
            and assigned.assigned_at between sources.known_from and sources.known_until
        )
),

-- Where the experiment has every spelling that the source has, they are different people.
near_misses as (
    select
        experiment_id,
        source_name,
        sum(n_assigned - n_namesakes) as n_near_misses,
        sum(n_namesakes) as n_namesakes,
        min(case when n_assigned > n_namesakes then example end) as near_miss_example
    from (
        select
            experiment_id,
            source_name,
            count(*) as n_assigned,
            case when sum(is_matched) = min(n_spellings) then sum(is_matched) else 0 end as n_namesakes,
            min(profile_id || chr(10) || respelling) as example
        from judged
        where respelling is not null
        group by experiment_id, source_name, loose_id
    ) as alike
    group by experiment_id, source_name
),

by_shape as (
    select
        experiment_id,
        source_name,
        shape,
        count(*) as n_judged,
        sum(is_matched) as n_matched,
        sum(is_rounded) as n_rounded,
        sum(is_mature) as n_mature,
        sum(is_mature * is_matched) as n_mature_matched,
        count(case when is_mature = 1 and judged.n_rows = 1 then 1 end) as n_seen_once,
        {% for order, key in liftmart.id_orders('profile_id').items() %}
            count(case when is_mature = 1 and {{ key }} < first_by_{{ order }} then 1 end) as n_before_by_{{ order }},
            count(case when is_mature = 1 and {{ key }} > last_by_{{ order }} then 1 end) as n_after_by_{{ order }},
        {% endfor %}
        min(profile_id) as ledger_example,
        min(assigned_at) as first_assigned_at,
        max(assigned_at) as last_assigned_at
    from judged
    left join totals using (source_name)
    group by experiment_id, source_name, shape
),

-- Random ids have many rare shapes, which are taken as one.
by_common_shape as (
    select
        experiment_id,
        source_name,
        common_shape as shape,
        {% for count in counts %}
            sum({{ count }}) as {{ count }},
        {% endfor %}
        min(ledger_example) as ledger_example
    from (
        select
            *,
            case when 100 * n_judged >= sum(n_judged) over (partition by experiment_id, source_name) then shape end
                as common_shape
        from by_shape
    ) as ranked
    group by experiment_id, source_name, common_shape
),

enrolments as (
    select
        experiment_id,
        source_name,
        min(first_assigned_at) as opened_at,
        max(last_assigned_at) as closed_at
    from by_shape
    group by experiment_id, source_name
),

-- The source's side of the match: its ids that were about while the experiment enrolled.
active as (
    select
        enrolments.experiment_id,
        enrolments.source_name,
        count(*) as n_ids_active,
        sum(ids.is_in_ledger) as n_active_in_ledger
    from enrolments
    inner join {{ source_ids }} as ids on enrolments.source_name = ids.source_name
    where
        coalesce(ids.last_event_at >= enrolments.opened_at, true)
        and coalesce(ids.first_event_at <= {{ liftmart.add_seconds('enrolments.closed_at', longest) }}, true)
    group by enrolments.experiment_id, enrolments.source_name
)

select
    experiment_id,
    source_name,
    near_miss_example,
    ledger_example,
    first_by_text as source_example,
    {% for count in counts + [
        'n_near_misses', 'n_namesakes', 'n_ids', 'n_rows', 'n_ids_in_ledger', 'n_ids_rounded', 'n_ids_active',
        'n_active_in_ledger',
    ] %}
        {{ liftmart.cast('coalesce(' ~ count ~ ', 0)', 'integer') }} as {{ count }},
    {% endfor %}
    coalesce(shape in ({{ liftmart.id_shape('first_by_text') }}, {{ liftmart.id_shape('last_by_text') }}), true)
        as is_shape_of_source
from by_common_shape
left join totals using (source_name)
left join active using (experiment_id, source_name)
left join near_misses using (experiment_id, source_name)
