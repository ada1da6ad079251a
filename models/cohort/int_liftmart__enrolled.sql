{{ config(liftmart.storage('view')) }}

{% set has_phases = liftmart.setting('experiments', {}).values() | selectattr('phases') | list %}

with phases as (
    select
        experiment_id,
        place as phase,
        {{ liftmart.cast('entry', 'timestamp') }} as starts_at,
        lead({{ liftmart.cast('entry', 'timestamp') }}) over (partition by experiment_id order by place) as ends_at
    from (select * from {{ ref('cfg_liftmart__experiment_entries') }} where list_name = 'phases') as stated
)

select
    designs.experiment_id,
    designs.profile_id,
    designs.variant,
    designs.assigned_at,
    designs.triggered_at,
    coalesce(clusters.exposed_at, designs.liftmart_exposed_at) as first_exposed_at,
    {% for attribute in liftmart.attributes_of(ref('int_liftmart__assignments')) %}
        designs.{{ attribute.sql }},
    {% endfor %}
    designs.liftmart_row,
    designs.liftmart_bucket,
    designs.liftmart_n_rows,
    designs.liftmart_n_assigned_rows,
    designs.liftmart_cluster,
    designs.liftmart_stratum,
    coalesce(clusters.assigned_at, designs.assigned_at) as liftmart_unit_assigned_at,
    -- Phases count from 1. An experiment that has none is all in phase 0.
    coalesce(phases.phase, 0) as liftmart_phase,
    coalesce(clusters.lead_id = designs.profile_id, true) as liftmart_is_unit,
    case
        when clusters.is_split and designs.variant is not null then 'conflict'
        {% if has_phases %}
            when phases.phase is not null and allocated.variant is null and designs.liftmart_status = 'analysed' then 'stray'
        {% endif %}
        else designs.liftmart_own_status
    end as liftmart_status
from {{ ref('int_liftmart__designs') }} as designs
left join {{ ref('int_liftmart__clusters') }} as clusters
    on designs.experiment_id = clusters.experiment_id and designs.liftmart_cluster = clusters.liftmart_cluster
left join phases
    on
        designs.experiment_id = phases.experiment_id
        and coalesce(clusters.assigned_at, designs.assigned_at) >= phases.starts_at
        and coalesce(coalesce(clusters.assigned_at, designs.assigned_at) < phases.ends_at, true)
{% if has_phases %}
    left join (
        select experiment_id, place as phase, entry as variant from {{ ref('cfg_liftmart__experiment_entries') }}
        where list_name = 'allocation'
    ) as allocated
        on designs.experiment_id = allocated.experiment_id and phases.phase = allocated.phase and designs.variant = allocated.variant
{% endif %}
