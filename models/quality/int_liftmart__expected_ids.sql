{{ config(liftmart.storage('view')) }}

{% set no_time = liftmart.cast('null', 'timestamp') %}

with logs_read as (
    select
        experiment_id,
        log_name,
        max(opens) as last_opens,
        min(closes) as first_closes,
        max(closes) as last_closes
    from (
        select experiment_id, log_name, opens, closes from {{ ref('int_liftmart__experiment_windows') }} where is_outcome
        union all
        select experiment_id, trigger_log, null, null from {{ ref('cfg_liftmart__experiments') }}
    ) as readings
    group by experiment_id, log_name
),

-- The assignments that a source could know of, and those that have had a whole window to show in it.
sources as (
    select
        experiment_id,
        'logs.' || log_name as source_name,
        case
            when expired_from is not null then complete_from
            else {{ liftmart.add_seconds('complete_from', '-86400 - coalesce(last_opens, 0)') }}
        end as known_from,
        last_event_at as known_until,
        {{ liftmart.add_seconds('complete_until', '-first_closes') }} as mature_until,
        coalesce(last_closes, 0) as last_closes,
        n_rows as n_source_rows
    from logs_read
    inner join {{ ref('int_liftmart__log_spans') }} using (log_name)
    inner join {{ ref('int_liftmart__log_quality') }} using (log_name)
    inner join {{ ref('int_liftmart__experiments_to_build') }} using (experiment_id)

    union all

    select experiment_id, 'profiles', null, null, null, 0, 0
    from {{ ref('int_liftmart__experiments_to_build') }}
    where {{ 'true' if liftmart.setting('profiles') else 'false' }}

    union all

    select distinct experiment_id, 'identities', {{ no_time }}, {{ no_time }}, {{ no_time }}, 0, 0
    from logs_read
    where log_name is not null and {{ 'true' if liftmart.has_links() else 'false' }}
),

assigned as (
    select
        experiment_id,
        source_name,
        assigned_at,
        case when assigned_at <= mature_until then 1 else 0 end as is_mature,
        known_until,
        last_closes,
        n_source_rows,
        {{ liftmart.source_id('assignments') }} as profile_id
    from {{ ref('int_liftmart__assignments') }} as assignments
    inner join sources using (experiment_id)
    -- A switchback's places need not be among the people in `profiles`.
    where
        (source_name in ('profiles', 'identities') and variant is not null and {{ liftmart.place_of('assignments') }} is null)
        or (liftmart_status = 'analysed' and assigned_at between known_from and known_until)
)

{% if liftmart.has_switchbacks() %}
    -- A place counts once, however many periods it has.
    select experiment_id, source_name, min(assigned_at) as assigned_at, max(is_mature) as is_mature, last_closes, n_source_rows, profile_id, false as is_link
    from assigned
    group by experiment_id, source_name, last_closes, n_source_rows, profile_id
{% else %}
    select experiment_id, source_name, assigned_at, is_mature, last_closes, n_source_rows, profile_id, false as is_link
    from assigned
{% endif %}

{% if liftmart.has_links() %}
    union all

    select experiment_id, source_name, assigned.assigned_at, is_mature, last_closes, n_source_rows, alias_id, true
    from assigned
    inner join {{ ref('int_liftmart__profile_links') }} using (experiment_id, profile_id)
    where has_outcomes and source_name <> 'identities' and coalesce(linked_at <= known_until, true)
{% endif %}
