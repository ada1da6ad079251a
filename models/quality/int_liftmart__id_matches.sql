{{ config(liftmart.storage('step')) }}

{% set source_ids = ref('int_liftmart__source_ids') %}

with totals as (
    select
        source_name,
        min(profile_id) as first_by_text,
        max(profile_id) as last_by_text,
        min(padded_id) as first_by_number,
        max(padded_id) as last_by_number,
        count(*) as n_ids,
        sum(is_in_ledger) as n_ids_in_ledger,
        sum(is_known) as n_ids_known,
        sum({{ liftmart.is_rounded('profile_id') }}) as n_ids_rounded
    -- An export of a log may also have sorted ids as numbers.
    from (select *, case when source_name like 'logs.%' then lpad(profile_id, 40, '0') end as padded_id from {{ source_ids }}) as padded
    group by source_name
),

spellings as (
    select loose_key, count(*) as n_spellings from {{ source_ids }} group by loose_key
),

assigned as (
    select *, {{ liftmart.hash_of(['source_name', liftmart.loose_id('profile_id')]) }} as loose_key
    from {{ ref('int_liftmart__expected_ids') }}
),

judged as (
    select
        assigned.*,
        same.n_rows,
        spellings.n_spellings,
        case when same.profile_id is null then 0 else 1 end as is_matched,
        case when assigned.source_name <> 'identities' then {{ liftmart.id_shape('assigned.profile_id') }} end as shape
    from assigned
    left join {{ source_ids }} as same on assigned.loose_key = same.loose_key and assigned.profile_id = same.profile_id
    left join spellings on assigned.loose_key = spellings.loose_key
),

-- The ids that the source has in another spelling.
respelt as (
    select
        judged.experiment_id,
        judged.source_name,
        judged.loose_key,
        judged.is_matched,
        judged.n_spellings,
        judged.profile_id || chr(10) || min(other.profile_id) as example
    from judged
    inner join {{ source_ids }} as other on judged.loose_key = other.loose_key and judged.profile_id <> other.profile_id
    where judged.n_spellings > judged.is_matched
    group by judged.experiment_id, judged.source_name, judged.loose_key, judged.profile_id, judged.is_matched, judged.n_spellings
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
            min(example) as example
        from respelt
        group by experiment_id, source_name, loose_key
    ) as alike
    group by experiment_id, source_name
),

by_shape as (
    select
        experiment_id,
        source_name,
        is_link,
        shape,
        count(*) as n_judged,
        sum(is_matched) as n_matched,
        sum({{ liftmart.is_rounded('profile_id') }}) as n_rounded,
        sum(is_mature) as n_mature,
        sum(is_mature * is_matched) as n_mature_matched,
        count(case when is_mature = 1 and n_rows = 1 then 1 end) as n_seen_once,
        count(case when is_mature > is_matched and profile_id < first_by_text then 1 end) as n_before_by_text,
        count(case when is_mature > is_matched and profile_id > last_by_text then 1 end) as n_after_by_text,
        count(case when is_mature > is_matched and lpad(profile_id, 40, '0') < first_by_number then 1 end)
            as n_before_by_number,
        count(case when is_mature > is_matched and lpad(profile_id, 40, '0') > last_by_number then 1 end)
            as n_after_by_number,
        min(profile_id) as ledger_example,
        min(assigned_at) as first_assigned_at,
        max(assigned_at) as last_assigned_at,
        max(last_closes) as last_closes,
        max(n_source_rows) as n_source_rows
    from judged
    left join totals using (source_name)
    group by experiment_id, source_name, is_link, shape
),

-- Random ids have many rare shapes, which are taken as one.
by_common_shape as (
    select
        experiment_id,
        source_name,
        is_link,
        common_shape as shape,
        max(n_source_rows) as n_rows,
        min(ledger_example) as ledger_example,
        cast(sum(n_judged) as bigint) as n_judged,
        cast(sum(n_matched) as bigint) as n_matched,
        cast(sum(n_rounded) as bigint) as n_rounded,
        cast(sum(n_mature) as bigint) as n_mature,
        cast(sum(n_mature_matched) as bigint) as n_mature_matched,
        cast(sum(n_seen_once) as bigint) as n_seen_once,
        cast(sum(n_before_by_text) as bigint) as n_before_by_text,
        cast(sum(n_after_by_text) as bigint) as n_after_by_text,
        cast(sum(n_before_by_number) as bigint) as n_before_by_number,
        cast(sum(n_after_by_number) as bigint) as n_after_by_number
    from (
        select
            *,
            case when 100 * n_judged >= sum(n_judged) over (partition by experiment_id, source_name, is_link) then shape end
                as common_shape
        from by_shape
    ) as ranked
    group by experiment_id, source_name, is_link, common_shape
),

enrolments as (
    select
        experiment_id,
        source_name,
        min(first_assigned_at) as opened_at,
        {{ liftmart.add_seconds('max(last_assigned_at)', 'max(last_closes)') }} as closed_at
    from by_shape
    group by experiment_id, source_name
),

-- The source's side of the match: its ids that were about while the experiment ran.
active as (
    select
        experiment_id,
        source_name,
        count(*) as n_ids_active,
        sum(is_in_ledger) as n_active_in_ledger,
        sum(is_known) as n_active_known
    from enrolments
    inner join {{ source_ids }} using (source_name)
    where coalesce(last_event_at >= opened_at, true) and coalesce(first_event_at <= closed_at, true)
    group by experiment_id, source_name
)

select
    by_common_shape.*,
    near_miss_example,
    first_by_text as source_example,
    {% for count in [
        'n_near_misses', 'n_namesakes', 'n_ids', 'n_ids_in_ledger', 'n_ids_known', 'n_ids_rounded',
        'n_ids_active', 'n_active_in_ledger', 'n_active_known',
    ] %}
        cast(coalesce({{ count }}, 0) as bigint) as {{ count }},
    {% endfor %}
    coalesce(shape in ({{ liftmart.id_shape('first_by_text') }}, {{ liftmart.id_shape('last_by_text') }}), true)
        as is_shape_of_source
from by_common_shape
left join totals using (source_name)
left join active using (experiment_id, source_name)
left join near_misses using (experiment_id, source_name)
