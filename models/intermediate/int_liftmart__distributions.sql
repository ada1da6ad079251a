{{ config(tags='liftmart_kept') }}

-- depends_on: {{ ref('int_liftmart__assignments') }} {{ ref('int_liftmart__log_spans') }}
-- depends_on: {{ ref('int_liftmart__fingerprints') }}
{% set profiles = ref('experiment_profiles') %}
{% set cohort = ref('int_liftmart__cohort') %}
{% set has_quantiles = liftmart.setting('metrics', {}).values() | selectattr('quantile') | list %}
{% set designs = liftmart.designs(profiles) if has_quantiles else [] %}
{% set cell = 'experiment_id, record, metric, variant, stratum, phase, slice_by, slice' %}

with
{% for design in designs %}
    {{ liftmart.term_ctes(design, profiles, cohort) }}
{% endfor %}

outcomes as (
    select
        {% for column in cell.split(', ') %}
            {{ liftmart.cast('null', 'integer' if column == 'phase' else 'text') }} as {{ column }},
        {% endfor %}
        {{ liftmart.cast('null', 'number') }} as outcome
    from (select 1 as one) as no_rows
    where false
    {% for design in designs %}
        {% for record in design.records if record.quantile %}
            union all
            select
                experiment_id,
                '{{ record.kind }}' as record,
                {{ liftmart.literal(record.metric) }} as metric,
                variant,
                stratum,
                phase,
                slice_by,
                coalesce({{ liftmart.cast('slice', 'text') }}, '') as slice,
                {{ record.outcome.alias }} as outcome
            from ({{ liftmart.select_sliced(design, record) }}) as sliced
        {% endfor %}
    {% endfor %}
),

counts as (
    select
        {{ cell }},
        outcome,
        count(*) as n,
        dense_rank() over (partition by experiment_id, record, metric, slice_by order by outcome) as place
    from outcomes
    group by {{ cell }}, outcome
),

binned as (
    select
        *,
        ceil(place * 1e4 / max(place) over (partition by experiment_id, record, metric, slice_by)) as bin
    from counts
)

select
    {{ cell }},
    {{ liftmart.cast('bin', 'integer') }} as bin,
    min(outcome) as lowest,
    max(outcome) as highest,
    {{ liftmart.cast('sum(n)', 'integer') }} as n
from binned
group by {{ cell }}, binned.bin
