{{ config(liftmart.storage('table')) }}

{% set reach = liftmart.time_range('reach_from', 'reach_until', ref('int_liftmart__experiments_to_build')) %}
{% set assignments, has_homes = ref('int_liftmart__assignments'), liftmart.has_links() and target.type == 'duckdb' %}
{% set links = liftmart.has_links() and ref('int_liftmart__profile_links') %}

select
    {{ (['log_number', 'profile_id', 'occurred_at'] + liftmart.input_columns()) | join(', ') }},
    {% set own = liftmart.bucket_of('profile_id') %}
    {{ 'coalesce(homes.bucket, ' ~ own ~ ')' if has_homes else own }} as liftmart_bucket
from ({{ liftmart.select_distinct_events(reach.since, reach.until) }}) as events
{% if has_homes %}
    left join ({{ liftmart.select_homes(assignments) }}) as homes on events.profile_id = homes.alias_id
{% endif %}
where
    occurred_at between {{ reach.since }} and {{ reach.until }}
    {% if liftmart.are_all_appended() %}
        -- The ids of the rest were counted in an earlier run.
        and profile_id in (
            select {{ liftmart.source_id('assignments') }} from {{ assignments }} as assignments
            {% if links %}
                union all
                select links.alias_id from {{ links }} as links
            {% endif %}
        )
    {% endif %}
{% if target.type == 'duckdb' %}
    -- With each profile's events close together, every join and aggregate on them stays in the cache.
    order by liftmart_bucket
{% endif %}
