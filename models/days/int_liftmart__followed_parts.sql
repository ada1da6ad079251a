{{ config(liftmart.storage('table')) }}

{% set columns, rows = liftmart.followed_columns(), [] %}
{% set methods = columns | map(attribute='method') | unique | list %}
{% for column in columns %}
    {% do rows.append([column.name, column.place, methods.index(column.method), liftmart.bar_of(column.source)]) %}
{% endfor %}

with places as (
    {{ liftmart.select_rows({'column_name': 'text', 'place': 'integer', 'method_number': 'integer', 'bar': 'number'}, rows) }}
),

-- A row for each profile and day is costly, so only the days that bring the first million profiles are followed.
full_days as (
    select
        experiment_id,
        {{ liftmart.local_to_utc(liftmart.add_seconds(liftmart.cast('min(assigned_on)', 'timestamp'), 86400)) }} as full_at
    from (
        select experiment_id, assigned_on, sum(n_profiles) over (partition by experiment_id order by assigned_on) as n_by_then
        from {{ ref('experiment_enrolment') }}
        where status = 'analysed'
    ) as running
    where n_by_then >= 1000000
    group by experiment_id
),

parts as (
    select
        own.experiment_id,
        own.metric,
        own.part is not null as is_ratio,
        own.is_denominator is true as is_denominator,
        places.place,
        places.method_number,
        places.bar,
        {{ liftmart.cast(liftmart.choose('places.place', columns | selectattr('cap') | list), 'number') }} as cap,
        sources.input_name,
        spans.log_name,
        spans.is_date_only,
        spans.complete_from,
        least(
            coalesce(spans.complete_until, spans.complete_from),
            {{ liftmart.earlier('experiments.measured_until', 'experiments.stopped_at') }}
        ) as complete_until
    from {{ ref('int_liftmart__experiment_columns') }} as own
    inner join {{ ref('cfg_liftmart__experiment_entries') }} as followed
        on own.experiment_id = followed.experiment_id and own.metric = followed.entry and followed.list_name = 'by_day'
    inner join {{ ref('int_liftmart__experiments_to_build') }} as experiments on own.experiment_id = experiments.experiment_id
    inner join places on own.column_name = places.column_name
    inner join {{ ref('cfg_liftmart__metric_columns') }} as sources on coalesce(own.part, own.metric) = sources.column_name
    inner join {{ ref('int_liftmart__log_spans') }} as spans on sources.log_name = spans.log_name
    left join {{ ref('int_liftmart__caps') }} as caps on own.experiment_id = caps.experiment_id
)

-- A ratio's day is known where both its parts are.
select
    experiment_id, metric, is_ratio, is_denominator, place, method_number, bar, cap, input_name, log_name, full_at,
    {{ liftmart.hash_of(['experiment_id', 'place']) }} as part_id,
    max(complete_from) over (partition by experiment_id, metric) as known_from,
    min(complete_until) over (partition by experiment_id, metric) as known_until,
    min(log_name) over (partition by experiment_id, metric) = max(log_name) over (partition by experiment_id, metric) as is_on_one_log
from parts
left join full_days using (experiment_id)
