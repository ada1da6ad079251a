{#
    What to take moments of. Each experiment has numeric terms, and records that group them:

    everyone   the covariates and each metric's unknown flag, over every profile, for the checks
    outcome    a metric with its covariates, by day. It is repeated for each segment, and for
               the variants of each other experiment that its profiles had entered by then
    profiles   a clustered metric as if profiles had been randomised, for the plain tests
    complier   a metric beside the exposure
#}
{% macro designs(profiles) %}
    {% set columns = liftmart.columns_of(profiles) %}
    {% set spans = liftmart.spans() %}
    {% set designs = [] %}
    {% for name, experiment in liftmart.experiments_to_build().items() if execute %}
        {% set shared = [] %}
        {% for covariate in experiment.get('covariates', []) %}
            {% set column = liftmart.cohort_column(columns, liftmart.covariate_column(columns, covariate)) %}
            {% do shared.extend(liftmart.covariate_terms(profiles, name, covariate, column)) %}
        {% endfor %}
        {% if shared | length > 100 %}
            {% do liftmart.refuse('experiments.' ~ name ~ ': its covariates make ' ~ shared | length ~ ' terms. The limit is 100.') %}
        {% endif %}

        {% set design = {
            'name': name,
            'number': loop.index,
            'is_clustered': experiment.get('cluster') is not none,
            'sums': experiment.get('cluster') and experiment.get('weight_by') != 'cluster',
            'has_layout': experiment.get('cluster') or experiment.get('strata') or experiment.get('phases'),
            'segments': {},
            'records': [],
        } %}
        {% for segment in experiment.get('segments', []) %}
            {% do design.segments.update({segment: liftmart.segment_label(profiles, name, columns, segment)}) %}
        {% endfor %}

        {% set checked = [] + shared %}
        {% set partly_unknown = liftmart.unknown_pasts(profiles, name) %}
        {% for metric in liftmart.listed_metrics(experiment) %}
            {% set record = liftmart.outcome_record(metric, shared, spans, partly_unknown) %}
            {% do checked.extend(record.covariates + [liftmart.term(
                metric, none, 'case when ' ~ record.outcome.sql ~ ' is null then 1 else 0 end'
            )]) %}
            {% do design.records.extend(liftmart.records_of(record, experiment, design)) %}
        {% endfor %}
        {% do design.records.append({
            'kind': 'everyone',
            'outcome': liftmart.term('', none, '0'),
            'covariates': checked | unique(attribute='name') | list,
        }) %}
        {% do designs.append(design) %}
    {% endfor %}
    {{ return(designs) }}
{% endmacro %}


{% macro outcome_record(name, shared, spans, partly_unknown) %}
    {% set metrics = liftmart.setting('metrics') %}
    {% set own = [] %}
    {% for part in liftmart.parts_of(name) if liftmart.has_own_covariate(metrics[part]) %}
        {% do own.extend(liftmart.number_terms('pre_' ~ part, liftmart.quoted('pre_' ~ part), part in partly_unknown)) %}
    {% endfor %}
    {% set is_ratio = metrics[name].get('numerator') %}
    {% set closes = [] %}
    {% for window in liftmart.outcome_windows(name) %}
        {% do closes.append(liftmart.window_bound(liftmart.anchor(window, 'profiles'), window.closes, spans[window.log])) %}
    {% endfor %}
    {% set closes = liftmart.extreme('greatest', closes or ['profiles.assigned_at']) %}
    {{ return({
        'kind': 'outcome',
        'metric': name,
        'quantile': metrics[name].get('quantile'),
        'outcome': liftmart.term(name, none, liftmart.quoted(name ~ ('_numerator' if is_ratio else ''))),
        'denominator': liftmart.term('', none, liftmart.quoted(name ~ '_denominator')) if is_ratio else none,
        'covariates': (own + shared) | unique(attribute='alias') | list,
        'closes': {'sql': closes, 'alias': 'closes_' ~ local_md5(closes)[:12]},
        'is_windowed': liftmart.is_windowed(name),
    }) }}
{% endmacro %}


{% macro records_of(record, experiment, design) %}
    {# A cluster spans days, so its days cannot be merged later: they get a running record. #}
    {% set records = [record, dict(record, kind='running')] if design.is_clustered else [dict(record, by_day=true)] %}
    {% for segment in design.segments %}
        {% do records.append(dict(record, kind='segment', segment=loop.index, slice_by=segment)) %}
    {% endfor %}
    {% if record.metric in experiment.get('primary', []) and (liftmart.setting('experiments') | length > 1 or liftmart.setting('other_experiments')) %}
        {% do records.append(dict(record, kind='overlap')) %}
    {% endif %}
    {% if design.is_clustered %}
        {% do records.append(dict(record, kind='profiles', covariates=[])) %}
    {% endif %}
    {% if experiment.get('exposure', record.metric) != record.metric and not (record.denominator or record.quantile) %}
        {% set exposure = liftmart.term('', none, liftmart.quoted(experiment.exposure)) %}
        {% do records.append(dict(record, kind='complier', exposure=exposure)) %}
    {% endif %}
    {{ return(records) }}
{% endmacro %}


{% macro segment_label(profiles, experiment, columns, segment) %}
    {% set label = 'coalesce(' ~ liftmart.label(columns, liftmart.covariate_column(columns, segment)) ~ ", '(unknown)')" %}
    {% set n_levels = run_query(
        'select count(distinct ' ~ label ~ ') from ' ~ profiles ~ ' where experiment_id = ' ~ liftmart.literal(experiment)
    )[0][0] %}
    {% if n_levels > 100 %}
        {% do liftmart.refuse('experiments.' ~ experiment ~ ': the segment ' ~ segment ~ ' has ' ~ n_levels ~ ' values. The limit is 100.') %}
    {% endif %}
    {{ return(label) }}
{% endmacro %}
