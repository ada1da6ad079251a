{{ config(liftmart.storage('mart')) }}

{% set slots, matrix = liftmart.slots(), [] %}
{% set within = liftmart.lower_triangle(slots.numbers) %}

-- A covariance is that between the units' means, plus that within each group of profiles.
{% for row, column in liftmart.lower_triangle(slots.terms) %}
    {% set covariance %}
        sum(weight * (
            ({{ row }} - mean_{{ row }}) * ({{ column }} - mean_{{ column }})
            {% if (row, column) in within %}
                + case
                    when {{ "record = 'everyone'" if column == 'outcome' else 'false' }} then 0
                    else coalesce({{ liftmart.element('covariances', within.index((row, column))) }}, 0)
                end
            {% endif %}
        ))
    {% endset %}
    {% do matrix.append(covariance) %}
{% endfor %}

{% set names, roles, means = ['metric'], ["'outcome'"], ['min(mean_outcome)'] %}
{% for term in slots.terms[1:] %}
    {% set slot = term.split('_')[1] %}
    {% set if_used = 'case when min(mean_' ~ term ~ ') is not null then ' %}
    {% do names.append(if_used ~ ('min(name_' ~ slot ~ ')' if slot else "'" ~ term ~ "'") ~ ' end') %}
    {% do roles.append(if_used ~ "'" ~ term.split('_')[0] ~ "' end") %}
    {% do means.append('min(mean_' ~ term ~ ')') %}
{% endfor %}

{% if liftmart.is_idle() %} {{ liftmart.published_rows() }} {% else %}
select
    experiment_id,
    record,
    metric,
    variant,
    stratum,
    phase,
    slice_by,
    slice,
    cast(sum(n_units) as bigint) as n,
    cast(sum(n_profiles) as bigint) as n_profiles,
    -- These are Bell and McCaffrey's degrees of freedom, which are n - 1 where clusters have one size.
    case
        when count(case when is_sum then 1 end) = 0 then min(cell_units) - 1
        else coalesce(1 / nullif(
            sum(h * h) + power(sum(h * h / nullif(1 - h, 0)), 2) - sum(power(h * h / nullif(1 - h, 0), 2)), 0
        ), 0)
    end as df,
    case when record = 'everyone' then min(unknown_share) else min(centre) end as centre,
    -- A slot that this experiment and metric leave empty is NULL, and drops out of these arrays.
    {{ liftmart.compact_array(names, 'text') }} as terms,
    {{ liftmart.compact_array(roles, 'text') }} as roles,
    {{ liftmart.compact_array(means) }} as means,
    {{ liftmart.compact_array(matrix) }} as covariances,
    sum(n_units * (
        outcome * outcome
        + case when record = 'everyone' then 0 else coalesce({{ liftmart.element('covariances', 0) }}, 0) end
    )) / sum(n_units) as mean_square,
    sum(n_units * mean_cube) / sum(n_units) as mean_cube,
    min(lowest) as lowest,
    max(highest) as highest,
    cast(sum(n_zero) as bigint) as n_zero,
    cast(sum(n_at_floor) as bigint) as n_at_floor,
    cast(sum(n_at_ceiling) as bigint) as n_at_ceiling,
    sum(n_not_binary) = 0 as is_binary
from {{ ref('int_liftmart__cell_units') }}
inner join {{ ref('int_liftmart__analyses') }} using (analysis_id)
group by experiment_id, record, metric, variant, stratum, phase, slice_by, slice
{% endif %}
