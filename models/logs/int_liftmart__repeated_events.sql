{{ config(tags='liftmart_kept') }}

{% set keys = ref('int_liftmart__repeated_keys') %}
{% set facts = ['profile_id', 'occurred_at'] + liftmart.event_inputs() | map(attribute='input') | list %}
{% set found = run_query(
    'select count(*) as n, count(first_event_at) as n_dated, ' ~ liftmart.to_epoch('min(first_event_at)') ~ ' as since from ' ~ keys
)[0] if execute else [0, 0, none] %}
{% set since = liftmart.fetched_time(found[2]) if found[0] and found[0] == found[1] else none %}

-- Two ids may share a key by chance. Each is then the first copy of its own id, so both count.
select
    events.*,
    row_number() over (partition by log_name, event_id order by ingested_at nulls last) as copy_number,
    dense_rank() over (partition by log_name, event_id order by {{ facts | join(', ') }}) as version_number
from ({{ liftmart.select_logs(since=since, keys=keys) }}) as events
where
    {{ 'true' if found[0] else 'false' }}
    and {{ liftmart.is_visible() }}
    and liftmart_key in (select repeated.liftmart_key from {{ keys }} as repeated)

{{ liftmart.union_earlier_rows('int_liftmart__repeated_events') }}
{% if liftmart.appended_logs() %}
    and not exists (
        select 1 from {{ keys }} as repeated
        where repeated.liftmart_key = earlier.liftmart_key
    )
{% endif %}
