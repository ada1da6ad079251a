{{ config(liftmart.link_storage('step')) }}

{% set cell = 'experiment_id, variant, liftmart_stratum, liftmart_phase' %}

with cohort as (
    select {{ cell }}, liftmart_row, liftmart_is_unit
    from {{ ref('int_liftmart__cohort') }}
    where experiment_id in (
        select windows.experiment_id from {{ ref('int_liftmart__experiment_windows') }} as windows
        union all
        select triggered.experiment_id from {{ ref('cfg_liftmart__experiments') }} as triggered
        where triggered.trigger_log is not null
    )
),

of_links as (
    select
        liftmart_row,
        count(*) as n_links,
        count(case when is_earlier then 1 end) as n_earlier_links,
        count(case when is_ambiguous then 1 end) as n_ambiguous_links,
        count(case when not has_outcomes then 1 end) as n_yielded_links,
        count(case when is_kept then 1 end) as n_kept_links
    from {{ ref('int_liftmart__logged_ids') }}
    where is_link
    group by liftmart_row
),

of_events as (
    select
        liftmart_row,
        count(*) as n_events,
        count(case when is_link then 1 end) as n_linked_events,
        count(case when occurred_at < linked_at then 1 end) as n_events_before_link
    from {{ ref('int_liftmart__window_events') }}
    where since_anchor >= 0
    group by liftmart_row
)

select
    experiment_id,
    variant,
    liftmart_stratum as stratum,
    liftmart_phase as phase,
    count(*) as n_profiles,
    count(n_links) as n_linked,
    count(case when n_earlier_links > 0 then 1 end) as n_linked_before,
    -- One profile stands for each cluster.
    count(case when liftmart_is_unit then 1 end) as n_units,
    count(case when liftmart_is_unit and n_links > n_earlier_links then 1 end) as n_units_linked_later,
    {% for count in [
        'n_links', 'n_ambiguous_links', 'n_yielded_links', 'n_kept_links', 'n_events', 'n_linked_events', 'n_events_before_link'
    ] %}
        cast(coalesce(sum({{ count }}), 0) as bigint) as {{ count }},
    {% endfor %}
    coalesce(max(n_links), 0) as most_links
from cohort
left join of_links using (liftmart_row)
left join of_events using (liftmart_row)
group by {{ cell }}
