{# Two CTEs for an experiment: terms_N has its profiles' terms, and centres_N their means. #}
{% macro term_ctes(design, profiles, cohort) %}
    {% set terms = [] %}
    {% for record in design.records %}
        {% do terms.extend([record.outcome, record.denominator, record.exposure] + record.covariates) %}
    {% endfor %}
    {% set terms = terms | select | unique(attribute='alias') | list %}
    terms_{{ design.number }} as (
        select
            measured.*,
            {% if design.has_layout %}
            cohort.liftmart_stratum as stratum,
            cohort.liftmart_phase as phase,
            cohort.liftmart_cluster as cluster_id
            {% else %}
            {{ liftmart.cast("''", 'text') }} as stratum,
            0 as phase
            {% endif %}
        from (
            select
                {% for term in terms + design.records | map(attribute='closes') | select | unique(attribute='alias') | list %}
                {{ term.sql }} as {{ term.alias }},
                {% endfor %}
                {% for label in design.segments.values() %}
                {{ label }} as segment_{{ loop.index }},
                {% endfor %}
                experiment_id,
                profile_id,
                variant
            from {{ profiles }} as profiles
            where experiment_id = {{ liftmart.literal(design.name) }}
        ) as measured
        {% if design.has_layout %}
        inner join {{ cohort }} as cohort
            on measured.experiment_id = cohort.experiment_id and measured.profile_id = cohort.profile_id
        {% endif %}
    ),

    centres_{{ design.number }} as (
        select
            {% for term in terms %}
            coalesce(avg({{ term.alias }}), 0) as {{ term.alias }}_centre,
            min({{ term.alias }}) as {{ term.alias }}_lowest,
            max({{ term.alias }}) as {{ term.alias }}_highest{{ ',' if not loop.last }}
            {% endfor %}
        from terms_{{ design.number }}
    ),
{% endmacro %}


{# A record's profiles, each in its slice: a date, or text. Unknown outcomes are left out. #}
{% macro select_sliced(design, record) %}
    {% set day = record.closes and liftmart.local_date(record.closes.alias) %}
    {% set nothing = liftmart.cast("''", 'text') %}
    {% set terms = 'terms_' ~ design.number %}
    select
        own.*,
        centres.*,
        {% if record.kind == 'segment' %}
        {{ liftmart.literal(record.slice_by) }} as slice_by, segment_{{ record.segment }} as slice
        {% elif record.kind == 'overlap' %}
        others.experiment_id as slice_by, others.variant as slice
        {% elif record.kind == 'running' %}
        {{ nothing }} as slice_by, days.slice
        {% else %}
        {{ nothing }} as slice_by, {{ day if record.by_day else nothing }} as slice
        {% endif %}
    from {{ terms }} as own
    cross join centres_{{ design.number }} as centres
    {% if record.kind == 'overlap' %}
    inner join {{ ref('int_liftmart__assignments') }} as others
        on own.profile_id = others.profile_id
        and others.experiment_id <> {{ liftmart.literal(design.name) }} and others.variant is not null
        {% if record.is_windowed %}
        and others.assigned_at < own.{{ record.closes.alias }}
        {% endif %}
    {% elif record.kind == 'running' %}
    inner join (select distinct {{ day }} as slice from {{ terms }} where {{ record.outcome.alias }} is not null) as days
        on {{ day }} <= days.slice
    {% endif %}
    where own.{{ record.outcome.alias }} {{ '+ own.' ~ record.exposure.alias if record.exposure }} is not null
{% endmacro %}


{#
    A record's terms, for one profile: the outcome, any denominator, any exposure, the covariates.
    The outcome is taken about the experiment's own mean or ratio, so large values keep their
    variance. An unknown covariate takes its mean.
#}
{% macro unit_terms(design, record) %}
    {% set y = record.outcome.alias %}
    {% set d = record.denominator.alias if record.denominator else none %}
    {% set centre = 'coalesce(' ~ y ~ '_centre / nullif(' ~ d ~ '_centre, 0), 0)' if d else y ~ '_centre' %}
    {% set terms = [{'name': record.outcome.name, 'role': 'outcome', 'sql': y ~ ' - ' ~ centre ~ (' * ' ~ d if d else '')}] %}
    {% if d or design.sums and record.kind != 'profiles' %}
        {% do terms.append({'name': 'denominator', 'role': 'denominator', 'sql': d or liftmart.cast('1', 'number')}) %}
    {% endif %}
    {% if record.exposure %}
        {% do terms.append({'name': 'exposure', 'role': 'exposure', 'sql': record.exposure.alias}) %}
    {% endif %}
    {% for term in record.covariates %}
        {% do terms.append(dict(
            term,
            role='covariate' if term.covariate else 'unknown',
            sql='coalesce(' ~ term.alias ~ ' - ' ~ term.alias ~ '_centre, 0)',
        )) %}
    {% endfor %}
    {{ return((terms, centre)) }}
{% endmacro %}


{# One row for each randomised unit: a profile, or a cluster's sums or means. #}
{% macro select_units(design, record) %}
    {% set terms, centre = liftmart.unit_terms(design, record) %}
    {% set is_clustered = design.is_clustered and record.kind != 'profiles' %}
    {% set total = ('sum' if design.sums else 'avg') if is_clustered else '' %}
    {% set any = 'min' if is_clustered else '' %}
    {% set y = record.outcome.alias %}
    select
        variant,
        stratum,
        phase,
        slice_by,
        slice,
        {{ 'cluster_id' if is_clustered else 'profile_id' }} as unit_id,
        {{ 'count(*)' if is_clustered else '1' }} as n_profiles,
        {% for term in terms %}
        {{ total }}({{ term.sql }}) as t{{ loop.index0 }},
        {% endfor %}
        {{ any }}({{ centre }}) as centre,
        {{ total }}({{ y }}) = 0 as is_zero,
        {{ any }}(case when {{ y }} = {{ y }}_lowest then 1 else 0 end) as is_at_floor,
        {{ any }}(case when {{ y }} = {{ y }}_highest then 1 else 0 end) as is_at_ceiling,
        {{ any }}(case when {{ y }} in (0, 1) then 1 else 0 end) as is_binary
    from ({{ liftmart.select_sliced(design, record) }}) as sliced
    {{ 'group by variant, stratum, phase, slice_by, slice, cluster_id' if is_clustered }}
{% endmacro %}
