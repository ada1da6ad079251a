{% set windows_relation = ref('int_liftmart__windows') %}
{% set enrolled = ref('int_liftmart__enrolled') %}
{% set spans = ref('int_liftmart__log_spans') %}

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

-- A trigger's log is in use for as long as someone has yet to reach it.
{% for trigger in liftmart.triggers() %}
    union all
    select
        spans.log_name,
        true as is_outcome,
        'complete' as status,
        min(enrolled.assigned_at) as window_from,
        least(
            max(coalesce(enrolled.triggered_at, {{ liftmart.trigger_deadline(trigger) }})),
            spans.complete_until
        ) as window_until
    from {{ enrolled }} as enrolled
    inner join {{ spans }} as spans on spans.log_name = {{ liftmart.literal(trigger.log) }}
    where
        enrolled.experiment_id = {{ liftmart.literal(trigger.experiment) }}
        and enrolled.assigned_at < spans.complete_until
    group by spans.log_name, spans.complete_until
{% endfor %}
