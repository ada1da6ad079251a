{#
    One row for each cell of a record: its units' count, means and covariance matrix.

    A cluster that holds the share h of its cell's profiles pulls the mean towards itself, so its
    residual is weighted by 1 / (1 - h). That is the CR2 correction of Bell and McCaffrey (2002),
    and `df` is theirs. With equal sizes both are the usual n - 1.
#}
{% macro select_moments(design, record) %}
    {% set terms, _ = liftmart.unit_terms(design, record) %}
    {% set unread = liftmart.cast('null', 'number') %}
    {% set has_leverage = design.sums and record.kind != 'profiles' %}
    {# Grouping by constants would take as long as the moments do. #}
    {% set keys = ['variant'] + (['stratum', 'phase'] if design.has_layout else []) + (['slice_by'] if record.kind == 'overlap' else []) %}
    {% set cell = (keys + ['slice']) | join(', ') %}
    {% set names, roles, covariates, means, covariances = [], [], [], [], [] %}
    {% for term in terms %}
        {% set row = 't' ~ loop.index0 %}
        {% do names.append(liftmart.literal(term.name)) %}
        {% do roles.append("'" ~ term.role ~ "'") %}
        {% do covariates.append(liftmart.literal(term.covariate)) %}
        {% do means.append('avg(' ~ row ~ ')') %}
        {% for position in range(loop.index) %}
            {% set column = 't' ~ position %}
            {# The checks read only variances, and the rest would grow with the square of the metrics. #}
            {% do covariances.append(
                unread if record.kind == 'everyone' and column != row else
                'avg((' ~ row ~ ' - ' ~ row ~ '_mean) * (' ~ column ~ ' - ' ~ column ~ '_mean) / nullif(1 - h, 0))'
                if has_leverage else 'covar_samp(' ~ row ~ ', ' ~ column ~ ')'
            ) %}
        {% endfor %}
    {% endfor %}
    {% set q = 'h * h / nullif(1 - h, 0)' %}
    select
        {{ liftmart.literal(design.name) }} as experiment_id,
        '{{ record.kind }}' as record,
        {{ liftmart.literal(record.metric) }} as metric,
        variant,
        {{ 'stratum, phase' if design.has_layout else "'' as stratum, 0 as phase" }},
        {{ 'slice_by' if record.kind == 'overlap' else liftmart.literal(record.slice_by or '') }} as slice_by,
        coalesce({{ liftmart.cast('slice', 'text') }}, '') as slice,
        count(*) as n,
        {{ liftmart.cast('sum(n_profiles)', 'integer') }} as n_profiles,
        {{ liftmart.cast(
            'coalesce(1 / nullif(sum(h * h) + power(sum(' ~ q ~ '), 2) - sum(power(' ~ q ~ ', 2)), 0), 0)'
            if has_leverage else 'count(*) - 1', 'number'
        ) }} as df,
        min(centre) as centre,
        {{ liftmart.array_of(names, 'text') }} as terms,
        {{ liftmart.array_of(roles, 'text') }} as roles,
        {{ liftmart.array_of(covariates, 'text') }} as covariates,
        {{ liftmart.array_of(means) }} as means,
        {{ liftmart.array_of(covariances) }} as covariances,
        avg(t0 * t0) as mean_square,
        avg(t0 * t0 * t0) as mean_cube,
        min(t0) as lowest,
        max(t0) as highest,
        count(case when is_zero then 1 end) as n_zero,
        count(nullif(is_at_floor, 0)) as n_at_floor,
        count(nullif(is_at_ceiling, 0)) as n_at_ceiling,
        min(is_binary) = 1 as is_binary
    from (
        select
            units.*
            {% if has_leverage %}
            , {{ liftmart.cast('n_profiles', 'number') }} / sum(n_profiles) over (partition by {{ cell }}) as h
            {% for term in terms %}
            , avg(t{{ loop.index0 }}) over (partition by {{ cell }}) as t{{ loop.index0 }}_mean
            {% endfor %}
            {% endif %}
        from ({{ liftmart.select_units(design, record) }}) as units
    ) as units
    group by {{ keys | join(', ') }}, units.slice
{% endmacro %}
