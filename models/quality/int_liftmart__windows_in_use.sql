{% set windows_relation = ref('int_liftmart__windows') %}

select
    {{ liftmart.cast('null', 'text') }} as log_name,
    false as is_outcome,
    {{ liftmart.cast('null', 'text') }} as status,
    {{ liftmart.cast('null', 'timestamp') }} as window_from,
    {{ liftmart.cast('null', 'timestamp') }} as window_until
where false

-- Windows that open in the same hour overlap, so their outer bounds stand for them all.
{% for window in liftmart.windows() %}
    union all
    select
        {{ liftmart.literal(window.log) }} as log_name,
        {{ 'true' if window.opens >= 0 else 'false' }} as is_outcome,
        {{ window.status }} as status,
        min({{ window.from }}) as window_from,
        max({{ window.until }}) as window_until
    from {{ windows_relation }}
    where stopped_at is null or {{ window.until }} <= stopped_at
    group by {{ window.status }}, {{ dbt.date_trunc('hour', window.from) }}
{% endfor %}
