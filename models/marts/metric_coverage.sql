{{ config(liftmart.storage('mart')) }}
{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}

{% set cohort, columns = ref('int_liftmart__cohort'), liftmart.metric_columns() %}
{% set attributes = liftmart.attributes_of(ref('int_liftmart__assignments')) %}

-- An outcome rests on windows and attributes. Metrics that rest on the same ones are counted together.
with bases as (
    select distinct experiment_id, metric, footing, basis
    from {{ ref('int_liftmart__experiment_columns') }}
    where not is_past
),

-- The profiles for which a basis is anything but plainly complete.
exceptions as (
    select experiment_id, variant, profile_id, window_name as basis, status, is_cut_short, is_masked
    from {{ ref('profile_windows') }}
    where status <> 'complete' or is_masked

    {% for column in columns if column.attribute and column.is_measured and not column.is_past %}
        union all
        select experiment_id, variant, profile_id, {{ liftmart.literal('metrics.' ~ column.metric) }}, 'missing', false, false
        from {{ cohort }} as cohort
        where {{ liftmart.attribute_of(column, attributes) }} is null
    {% endfor %}
),

statuses as (
    select
        experiment_id,
        variant,
        footing,
        -- immature comes before log_gap, and that before missing.
        coalesce(min(nullif(status, 'complete')), 'complete') as status,
        count(case when is_cut_short then 1 end) > 0 as is_cut_short,
        count(case when is_masked then 1 end) > 0 as is_masked
    from exceptions
    inner join (select distinct experiment_id, footing, basis from bases) as footings using (experiment_id, basis)
    group by experiment_id, variant, footing, profile_id
),

counts as (
    select
        experiment_id,
        variant,
        footing,
        count(case when status <> 'complete' then 1 end) as n_unknown,
        count(case when status = 'immature' then 1 end) as n_immature,
        count(case when status = 'log_gap' then 1 end) as n_log_gap,
        count(case when status = 'missing' then 1 end) as n_missing,
        count(case when is_cut_short then 1 end) as n_cut_short,
        count(case when status = 'immature' and not is_cut_short then 1 end) as n_waiting,
        count(case when status = 'complete' and is_masked then 1 end) as n_masked
    from statuses
    group by experiment_id, variant, footing
),

kept as (
    {{ liftmart.select_rows({'experiment_id': 'text', 'variant': 'text', 'metric': 'text', 'n_outcomes': 'integer', 'n_kept': 'integer'}) }}

    {% for metric, own in liftmart.keepable_columns(columns) | groupby('metric') %}
        union all
        select
            experiment_id,
            variant,
            {{ liftmart.literal(metric) }},
            count({{ own[0].sql }}),
            count(coalesce({{ own[0].sql }}, {{ own[-1].sql }}))
        from {{ ref('int_liftmart__kept_values') }}
        group by experiment_id, variant
    {% endfor %}
),

sizes as (
    select experiment_id, variant, count(*) as n_assigned
    from {{ cohort }}
    group by experiment_id, variant
)

-- depends_on: {{ ref('int_liftmart__kept_values') }}
select
    experiment_id,
    metric,
    variant,
    n_assigned,
    n_assigned - coalesce(n_unknown, 0) + coalesce(n_outcomes, 0) as n_complete,
    coalesce(n_immature, 0) as n_immature,
    coalesce(n_log_gap, 0) - coalesce(n_outcomes, 0) as n_log_gap,
    coalesce(n_missing, 0) as n_missing,
    coalesce(n_cut_short, 0) as n_cut_short,
    coalesce(n_waiting, 0) as n_waiting,
    coalesce(n_masked, 0) as n_masked,
    coalesce(n_kept, 0) as n_kept
from (select distinct experiment_id, metric, footing from bases) as metrics
inner join sizes using (experiment_id)
left join counts using (experiment_id, variant, footing)
left join kept using (experiment_id, variant, metric)
{% endif %}
