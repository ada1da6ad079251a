{% set rehearsal = liftmart.setting('rehearsal', {}) %}
{{ config(liftmart.storage('table', enabled='most_periods' in rehearsal)) }}

{% set n_digits = rehearsal.get('most_periods', 0) | string | length %}

-- The latest whole days that every log covers.
with stretch as (
    select
        greatest(
            {{ liftmart.add_seconds(liftmart.local_day('min(complete_until)'), -86400 * rehearsal.get('days', 0)) }},
            {{ liftmart.local_day(liftmart.add_seconds('max(complete_from)', 86399)) }}
        ) as local_from,
        {{ liftmart.local_midnight('min(complete_until)') }} as ends_at
    from {{ ref('int_liftmart__log_spans') }}
),

places as (
    select distinct profile_id
    from ({{ liftmart.select_distinct_events() }}) as events
    cross join stretch
    where
        log_name = {{ liftmart.literal(rehearsal.get('log')) }} and profile_id is not null
        and occurred_at >= {{ liftmart.local_to_utc('local_from') }} and occurred_at < ends_at
),

digits as (
    {{ liftmart.select_rows({'digit': 'integer'}, range(10) | batch(1) | list) }}
),

numbers as (
    select {% for power in range(n_digits) %}{{ ' + ' if power }}digits_{{ power }}.digit * {{ 10 ** power }}{% endfor %} as n_before
    from {% for power in range(n_digits) %}{{ ' cross join ' if power }}digits as digits_{{ power }}{% endfor %}
),

-- Periods of whole days follow the calendar, whatever the clocks do.
starts as (
    select
        experiment_id,
        control,
        period_seconds,
        ends_at,
        case
            when mod(period_seconds, 86400) = 0
                then {{ liftmart.local_to_utc(liftmart.add_seconds('local_from', 'n_before * period_seconds')) }}
            else {{ liftmart.add_seconds(liftmart.local_to_utc('local_from'), 'n_before * period_seconds') }}
        end as assigned_at
    from (select experiment_id, control, period_seconds from {{ ref('cfg_liftmart__experiments') }}) as experiments
    cross join stretch
    cross join numbers
    where n_before * period_seconds < {{ 86400 * rehearsal.get('days', 0) }}
),

checked as (
    select
        case when count(*) > {{ rehearsal.get('most_places', 0) }} then {{ liftmart.raise_error(
            liftmart.literal(liftmart.blame('') ~ 'logs.' ~ rehearsal.get('log') ~ ' has too many values of profile_id for them to be places. '
            ~ 'Point its columns: {profile_id: ...} at the place, or ask for fewer --days or longer periods.'), 'integer'
        ) }} else count(*) end as n_places
    from places
)

select starts.experiment_id, places.profile_id, starts.control as variant, starts.assigned_at
from starts
cross join (select places.profile_id from places cross join checked where n_places > 0) as places
where {{ liftmart.add_seconds('starts.assigned_at', 'starts.period_seconds') }} <= starts.ends_at
