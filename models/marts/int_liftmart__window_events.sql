{{ config(liftmart.storage('view')) }}

-- Times are in microseconds here.
with origins as (
    select
        *,
        {{ liftmart.origin_of('outcome_anchor') }} as outcome_origin,
        {{ liftmart.origin_of('past_anchor') }} as past_origin,
        {{ liftmart.to_epoch('finishes_at') }} as finish
    from {{ ref('int_liftmart__anchors') }}
    where {{ liftmart.is_in_batch('liftmart_bucket') }}
),

reaches as (
    select
        *,
        past_origin + first_opens * 1000000 as read_from,
        {{ liftmart.earlier(
            'greatest(outcome_origin + last_closes * 1000000, case when lasts_to_the_end then finish else outcome_origin end)',
            liftmart.to_epoch('stops_at')
        ) }} as read_until
    from origins
),

anchors as (
    {% if liftmart.has_links() %}
        -- A linked id may bring a profile its past, what came after, or both.
        select
            liftmart_row, log_number, is_date_only, may_be_open, finish, outcome_origin, past_origin, logged_id, is_link, linked_at,
            {{ 'period_place,' if liftmart.has_switchbacks() }}
            case when has_past then read_from else greatest(read_from, past_origin) end as read_from,
            case when has_outcomes then read_until else least(read_until, past_origin) end as read_until
        from reaches
        inner join {{ ref('int_liftmart__logged_ids') }} using (liftmart_row)
        where has_past or has_outcomes
    {% else %}
        select *, profile_id as logged_id from reaches
    {% endif %}
),

unmasked as (
    select
        events.*,
        {{ liftmart.to_epoch('events.occurred_at') }} as microsecond
    {% if liftmart.has_switchbacks() %}
        from (
            select * from {{ ref('int_liftmart__events_in_reach') }}
            union all
            select * from {{ ref('int_liftmart__switchback_events') }}
        ) as events
    {% else %}
        from {{ ref('int_liftmart__events_in_reach') }} as events
    {% endif %}
    left join {{ ref('cfg_liftmart__outages') }} as masks
        on
            masks.is_masked and events.log_number = masks.log_number
            and events.occurred_at >= masks.outage_from and events.occurred_at < masks.outage_until
    where masks.log_number is null and {{ liftmart.may_count_in_batch('events.liftmart_bucket') }}
),

-- One pass over the events serves every metric, past and experiment.
matched as (
    select
        unmasked.*,
        anchors.liftmart_row,
        anchors.may_be_open,
        anchors.finish,
        anchors.is_date_only,
        {{ 'anchors.period_place is not null as is_period,' if liftmart.has_switchbacks() }}
        {{ 'anchors.is_link, anchors.linked_at,' if liftmart.has_links() }}
        unmasked.microsecond - anchors.outcome_origin as since_anchor,
        unmasked.microsecond - anchors.past_origin as since_exposure
    from unmasked
    inner join anchors
        on
            unmasked.profile_id = anchors.logged_id
            and unmasked.log_number = anchors.log_number
            and unmasked.microsecond >= anchors.read_from
            and unmasked.microsecond < anchors.read_until
)

-- A window takes in its first moment, and leaves out its last. A period has been matched with just its own window.
select
    {% for window in liftmart.windows_of(liftmart.metric_columns()) %}
        {% set elapsed = 'since_exposure' if window.opens < 0 else 'since_anchor' %}
        {{ 'is_period or' if window.opens >= 0 and liftmart.has_switchbacks() }}
        {{ elapsed }} >= {{ window.opens * 1000000 }}
        and {{ 'microsecond < finish' if window.closes is none else elapsed ~ ' < ' ~ window.closes * 1000000 }} as {{ window.name }},
    {% endfor %}
    matched.*
from matched
