{{ config(liftmart.storage('view')) }}

{% set assignments = ref('int_liftmart__assignments') %}
{% set attributes = [] %}
{% for column in liftmart.named_under(['cluster', 'strata'], liftmart.attributes_of(assignments)) %}
    {% do attributes.append(dict(column, sql='assignments.' ~ column.sql)) %}
{% endfor %}
{% set places = range(1, liftmart.longest_list('strata') + 1) %}

with designs as (
    select
        experiments.experiment_id,
        {% for place in places %}
            max(case when strata.place = {{ place }} then lower(strata.entry) end) as liftmart_stratum_by_{{ place }},
        {% endfor %}
        max(experiments.cluster_by) as liftmart_cluster_by,
        max(experiments.trigger_log) as liftmart_trigger_log
    from {{ ref('int_liftmart__experiments_to_build') }} as experiments
    left join {{ ref('cfg_liftmart__experiment_entries') }} as strata
        on experiments.experiment_id = strata.experiment_id and strata.list_name = 'strata'
    group by experiments.experiment_id
)

select
    assignments.*,
    triggers.triggered_at,
    coalesce(
        {{ liftmart.pick('liftmart_cluster_by', attributes) }},
        case when liftmart_cluster_by is not null and liftmart_status = 'analysed' then {{ liftmart.stop_experiment(
            'assignments.experiment_id',
            "'it is randomised by ' || liftmart_cluster_by || ', and the profile \"' || coalesce(profile_id, '')"
            ~ " || '\" has none. Fill it in, or leave such profiles out with where.'",
            'text'
        ) }} end
    ) as liftmart_cluster,
    ''
    {% for place in places %}
        || case
            when liftmart_stratum_by_{{ place }} is null then ''
            else '{{ ' / ' if place > 1 }}' || coalesce({{ liftmart.pick('liftmart_stratum_by_' ~ place, attributes) }}, '(unknown)')
        end
    {% endfor %}
        as liftmart_stratum,
    case
        when liftmart_status = 'analysed' and liftmart_trigger_log is not null and triggers.triggered_at is null
            then 'not_triggered'
        else liftmart_status
    end as liftmart_own_status
from {{ assignments }} as assignments
inner join designs on assignments.experiment_id = designs.experiment_id
left join {{ ref('int_liftmart__triggers') }} as triggers on assignments.liftmart_row = triggers.liftmart_row
