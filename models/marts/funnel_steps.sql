{{ config(liftmart.storage('mart')) }}
{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}

{% set rows, columns = [], liftmart.numbered_columns() | selectattr('term', 'eq', 'steps') | list %}
{% for column in columns %}
    {% for step in column.readings %}
        {% do rows.append([column.metric, column.place, loop.index, step.input.log, step.input.where]) %}
    {% endfor %}
{% endfor %}

with steps as (
    {{ liftmart.select_rows({'metric': 'text', 'place': 'integer', 'step': 'integer', 'log_name': 'text', 'row_filter': 'text'}, rows) }}
),

funnels as (
    select distinct experiment_id, metric, place
    from {{ ref('int_liftmart__experiment_columns') }}
    inner join steps using (metric)
),

progress as (
    select experiment_id, metric, variant, n_steps, count(*) as n
    from (
        select funnels.experiment_id, funnels.metric, profiles.variant, {{ liftmart.choose('funnels.place', columns) }} as n_steps
        from {{ ref('experiment_profiles') }} as profiles
        inner join funnels on profiles.experiment_id = funnels.experiment_id
    ) as reached
    group by experiment_id, metric, variant, n_steps
),

counts as (
    select
        experiment_id, metric, variant, step, log_name, row_filter,
        cast(sum(case when n_steps >= step then n else 0 end) as bigint) as n_profiles,
        cast(sum(case when n_steps >= step - 1 then n else 0 end) as bigint) as n_before
    from progress
    inner join steps using (metric)
    group by experiment_id, metric, variant, step, log_name, row_filter
)

select *, {{ liftmart.cast('n_before - n_profiles', 'number') }} / nullif(n_before, 0) as drop_off
from counts
{% endif %}
