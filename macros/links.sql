{# Without `identities`, the models of links are turned off, and no other model refers to them. #}
{% macro has_links() %}
    {{ return(liftmart.setting('identities') is not none) }}
{% endmacro %}


{# The config of a model of links. #}
{% macro link_storage(kind) %}
    {{ return(liftmart.storage(kind, enabled=liftmart.has_links())) }}
{% endmacro %}


{#
    The rows of `profiles`, which have an experiment_id and a profile_id, once for each id whose events
    count for them after their first exposure. That id is `logged_id`.
#}
{% macro by_logged_id(profiles) -%}
    (
        select own.*, own.profile_id as logged_id from {{ profiles }} as own
        {%- if liftmart.has_links() %}
        union all
        select own.*, links.alias_id
        from {{ profiles }} as own
        inner join {{ ref('int_liftmart__profile_links') }} as links
            on own.experiment_id = links.experiment_id and own.profile_id = links.profile_id and links.has_outcomes
        {%- endif %}
    )
{%- endmacro %}


{# The bucket of each linked id's events: that of the profiles that they may count for or, if those differ, -1. #}
{% macro select_homes(assignments) -%}
    {%- set links = ref('int_liftmart__profile_links') -%}
    select alias_id, case when min(bucket) = max(bucket) then min(bucket) else cast(-1 as smallint) end as bucket
    from (
        select alias_id, {{ liftmart.bucket_of('profile_id') }} as bucket from {{ links }} where not is_a_profile
        union all
        select alias_id, {{ liftmart.bucket_of('alias_id') }} from {{ links }}
        where alias_id in (select assigned.profile_id from {{ assignments }} as assigned)
    ) as readers
    group by alias_id
{%- endmacro %}


{# Whether an event may count for a profile of this batch. #}
{% macro may_count_in_batch(bucket) %}
    {{ return('(' ~ liftmart.is_in_batch(bucket) ~ (' or ' ~ bucket ~ ' = -1' if liftmart.has_links() else '') ~ ')') }}
{% endmacro %}


{#
    The published links that their source no longer reaches back to. `present` has those that it still
    gives. A correction takes links from anywhere, and expiry takes the earliest.
#}
{% macro select_expired_links(present) -%}
    {%- set published = liftmart.published('int_liftmart__profile_links') -%}
    {%- set entries, expired_hours = ref('cfg_liftmart__experiment_entries'), ref('int_liftmart__expired_hours') -%}
    {%- if not published -%}
        {{ return('select experiment_id, profile_id, alias_id, linked_at, certain_from from ' ~ present ~ ' where false') }}
    {%- endif -%}
    with hours as (
        select
            experiment_id,
            linked_hour,
            sum(is_present) as n_present,
            sum(1 - is_present) as n_published,
            min(case when is_present = 1 then linked_at end) as first_present_at,
            min(case when is_present = 0 then linked_at end) as first_published_at
        from (
            select experiment_id, linked_at, {{ liftmart.start_of_hour('linked_at') }} as linked_hour, 1 as is_present from {{ present }}
            union all
            select experiment_id, linked_at, {{ liftmart.start_of_hour('linked_at') }}, 0 from {{ published }}
        ) as both_runs
        where linked_at <= {{ liftmart.as_of() }}
        group by experiment_id, linked_hour
    ),

    -- Next to nothing is left before these times.
    cuts as (
        select experiment_id, max(coalesce(first_present_at, {{ liftmart.add_seconds('linked_hour', 3600) }})) as cut_at
        from (
            select
                *,
                sum(n_present) over (partition by experiment_id order by linked_hour) - n_present as n_present_before,
                sum(n_published) over (partition by experiment_id order by linked_hour) - n_published as n_published_before
            from hours
        ) as running
        where 50 * n_present_before <= n_published_before and coalesce(first_published_at < first_present_at, n_present = 0)
        group by experiment_id
    )

    select experiment_id, profile_id, alias_id, linked_at, certain_from
    from (
        select *, count(*) over (partition by experiment_id) as n_gone
        from {{ published }}
        inner join cuts using (experiment_id)
        where linked_at < cut_at and linked_at <= {{ liftmart.as_of() }}
    ) as gone
    cross join (select count(*) as n_expired_hours from {{ expired_hours }}) as of_logs
    where
        (n_gone >= 3 or n_expired_hours > 0)
        and experiment_id not in (
            select changed.experiment_id from {{ entries }} as changed
            where changed.list_name = 'changed_inputs' and changed.entry = 'identities'
        )
{%- endmacro %}
