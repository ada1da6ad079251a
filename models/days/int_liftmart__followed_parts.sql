{{ config(liftmart.storage('step')) }}

{% set columns, rows = liftmart.followed_columns(), [] %}
{% set methods = columns | map(attribute='method') | unique | list %}
{% for column in columns %}
    {% do rows.append([
        column.metric, column.term == 'denominator', column.is_first, column.place, methods.index(column.method),
        liftmart.bar_of(column.source), column.weight, column.source.input.name, column.source.input.log,
    ]) %}
{% endfor %}

with places as (
    {{ liftmart.select_rows({
        'metric': 'text', 'is_denominator': 'boolean', 'is_first': 'boolean', 'place': 'integer', 'method_number': 'integer',
        'bar': 'number', 'weight': 'number', 'input_name': 'text', 'log_name': 'text',
    }, rows) }}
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
        followed.experiment_id,
        places.*,
        {{ liftmart.cast(liftmart.choose('places.place', columns | selectattr('cap') | list), 'number') }} as cap,
        spans.complete_from,
        least(
            coalesce(spans.complete_until, spans.complete_from),
            {{ liftmart.earlier('experiments.measured_until', 'experiments.stopped_at') }}
        ) as complete_until
    from {{ ref('cfg_liftmart__experiment_entries') }} as followed
    inner join {{ ref('int_liftmart__experiments_to_build') }} as experiments on followed.experiment_id = experiments.experiment_id
    inner join places on followed.entry = places.metric
    inner join {{ ref('int_liftmart__log_spans') }} as spans on places.log_name = spans.log_name
    left join {{ ref('int_liftmart__caps') }} as caps on followed.experiment_id = caps.experiment_id
    where followed.list_name = 'by_day'
)

-- A day is known where all its metric's parts are.
select
    experiment_id, metric, is_denominator, is_first, place, method_number, bar, cap, weight, input_name, log_name, full_at,
    count(case when is_denominator then 1 end) over (partition by experiment_id, metric) > 0 as is_ratio,
    {{ liftmart.hash_of(['experiment_id', 'place']) }} as part_id,
    max(complete_from) over (partition by experiment_id, metric) as known_from,
    min(complete_until) over (partition by experiment_id, metric) as known_until,
    min(log_name) over (partition by experiment_id, metric) = max(log_name) over (partition by experiment_id, metric) as is_on_one_log
from parts
left join full_days using (experiment_id)
