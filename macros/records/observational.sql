{# Each observational study's sources, with SQL for every column that it reads. #}
{% macro observational_sides() %}
    {% set sides = [] %}
    {% for name, study in liftmart.setting('observational', {}).items() %}
        {% set label = 'observational.' ~ name %}
        {% set is_designed = study.data.get('experiment') and study.get('treatment', 'variant') | lower == 'variant' %}
        {# There `variant` picks the treated arm, and the control is read as well. #}
        {% set data = liftmart.open_side(dict(study.data, variant=none) if is_designed else study.data, label ~ '.data') %}
        {% set population = study.get('population') and liftmart.open_source(study.population, label ~ '.population') %}
        {% if execute %}
            {% set kinds = liftmart.covariate_kinds(data, study) %}
            {% set own = liftmart.observational_side(name, 'data', data, study, kinds) %}
            {% do own.update(liftmart.observed_columns(data, study, is_designed)) %}
            {% do sides.append(own) %}
            {% do sides.extend([liftmart.observational_side(name, 'population', population, study, kinds)] if population else []) %}
        {% endif %}
    {% endfor %}
    {{ return(sides) }}
{% endmacro %}


{# For each covariate: n for a number, t for a time, or c for a category. #}
{% macro covariate_kinds(source, study) %}
    {% set columns, kinds = [], [] %}
    {% for name in study.covariates %}
        {% do columns.append(liftmart.source_column(source, name)) %}
    {% endfor %}
    {% set inferred = liftmart.inferred_kinds(source, columns) if source.all_text else {} %}
    {% for column in columns %}
        {% set kind = 'text' if study.covariates[loop.index0] in study.get('categories', []) else inferred.get(column.name, column.kind) %}
        {% set is_declared = study.covariates[loop.index0] in study.get('categories', []) %}
        {% set kind = 'timestamp' if kind == 'text' and not is_declared and liftmart.fits_time_format(source, column) else kind %}
        {% do kinds.append('c' if kind in ['text', 'other'] else 't' if kind in ['date', 'timestamp', 'instant'] else 'n') %}
    {% endfor %}
    {{ return(kinds) }}
{% endmacro %}


{% macro fits_time_format(source, column) %}
    {% if not source.get('time_format') %}
        {{ return(false) }}
    {% endif %}
    {% set text = liftmart.read_text(column) %}
    {% set counts = run_query(
        'select count(' ~ liftmart.parse_time(text, source.time_format) ~ ') as n_times, count(' ~ text ~ ') as n_cells'
        ~ ' from ' ~ source.relation ~ ' as raw'
    )[0] %}
    {{ return(2 * counts[0] > counts[1]) }}
{% endmacro %}


{# What the study's data and a new population share. #}
{% macro observational_side(name, side, source, study, kinds) %}
    {% set n_rows = run_query('select count(*) from ' ~ source.relation ~ ' as raw')[0][0] | int %}
    {% set limit = [5000000, 100000000 // kinds | length] | min %}
    {% if n_rows > limit %}
        {% do liftmart.refuse(
            source.label ~ ' has {:,} rows. With {} covariates the limit is {:,}. Give a random sample of them, with whole clusters.'.format(n_rows, kinds | length, limit)
        ) %}
    {% endif %}

    {% set numbers, labels = [], [] %}
    {% for kind in kinds %}
        {% set column = liftmart.source_column(source, study.covariates[loop.index0]) %}
        {% if kind == 'c' %}
            {% do labels.append(liftmart.level_of(column)) %}
        {% elif kind == 't' %}
            {% do numbers.append(liftmart.seconds_since_1970(liftmart.read_time(source, column))) %}
        {% else %}
            {% do numbers.append(liftmart.read_number(source, column)) %}
        {% endif %}
    {% endfor %}
    {% set id = study.get('id') or (study.data.get('experiment') and 'profile_id') %}
    {{ return({
        'study': name,
        'side': side,
        'source': source,
        'id': id and liftmart.source_column(source, id),
        'kinds': kinds | join,
        'numbers': numbers,
        'labels': labels,
        'outcomes': [],
    }) }}
{% endmacro %}


{# What only the study's own data has. #}
{% macro observed_columns(source, study, is_designed) %}
    {% set design = liftmart.setting('experiments')[study.data.experiment] if study.data.get('experiment') else {} %}
    {% set outcomes, strata = [], [] %}
    {% for name in study.outcomes + study.get('placebos', []) %}
        {% do outcomes.append(liftmart.read_number(source, liftmart.source_column(source, name))) %}
    {% endfor %}
    {% for name in design.get('strata', []) if is_designed %}
        {% set column = liftmart.source_column(source, liftmart.covariate_column(source.columns, name)) %}
        {% do strata.append('coalesce(' ~ liftmart.as_text(column) ~ ", '(unknown)')") %}
    {% endfor %}
    {% set grouping = study.get('cluster') or design.get('cluster') %}
    {% set cluster = grouping and liftmart.source_column(source, grouping) %}
    {% set assigned_at = 'min(assigned_at) over (partition by ' ~ cluster.sql ~ ')' if design.get('cluster') else 'assigned_at' %}
    {% set treatment = liftmart.source_column(source, study.get('treatment', 'variant')) %}
    {{ return({
        'outcomes': outcomes,
        'treatment': liftmart.read_text(treatment),
        'cluster': cluster and liftmart.required_text(source, cluster),
        'stratum': strata | join(" || ' / ' || "),
        'phase': is_designed and design.get('phases') and liftmart.phase_of(assigned_at),
    }) }}
{% endmacro %}


{% macro required_text(source, column) -%}
    coalesce({{ liftmart.read_text(column) }}, {{ liftmart.raise_error(
        "'Unreadable input: ' || " ~ source.place ~ ' || '
        ~ liftmart.literal(', column ' ~ column.name ~ ': a row has none. Give it its own value, or remove the row.'),
        'text'
    ) }})
{%- endmacro %}
