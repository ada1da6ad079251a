{# Terms are the numbers that moments are taken of. Each has one alias, however many records use it. #}

{# A covariate names an attribute even where a metric took that name in the mart. #}
{% macro covariate_column(columns, covariate) %}
    {% set renamed = liftmart.mart_name(covariate) or covariate %}
    {{ return(renamed if liftmart.find_column(columns, renamed) else covariate) }}
{% endmacro %}


{% macro term(name, covariate, sql) %}
    {{ return({
        'name': name,
        'covariate': covariate,
        'sql': liftmart.cast(sql, 'number'),
        'alias': 'term_' ~ local_md5(sql)[:12],
    }) }}
{% endmacro %}


{% macro number_terms(covariate, sql, may_be_unknown) %}
    {% set unknown = liftmart.term(covariate ~ ' is unknown', covariate, 'case when ' ~ sql ~ ' is null then 1 else 0 end') %}
    {{ return([liftmart.term(covariate, covariate, sql)] + ([unknown] if may_be_unknown else [])) }}
{% endmacro %}


{% macro covariate_terms(profiles, experiment, covariate, column) %}
    {% set sql = liftmart.quoted(column.name) %}
    {% set rows = 'from ' ~ profiles ~ ' where experiment_id = ' ~ liftmart.literal(experiment) %}
    {% set categories = liftmart.setting('experiments')[experiment].get('categories', []) %}
    {# Being in that table may be an outcome, so no term tells who is not. #}
    {% set is_undated = liftmart.is_undated(covariate) %}

    {% if column.kind in ['text', 'other'] or covariate in categories %}
        {% set text = 'coalesce(' ~ liftmart.as_text(dict(column, sql=sql)) ~ ", '')" %}
        {% set levels = run_query('select distinct ' ~ text ~ ' as label ' ~ rows ~ ' limit 101').columns[0].values() | sort(case_sensitive=true) %}
        {% if levels | length > 100 %}
            {% do liftmart.refuse(
                'experiments.' ~ experiment ~ ': the covariate ' ~ covariate ~ ' is a category with more than 100 levels, such as "'
                ~ levels[-1] ~ '". Group them or, if it should be a number, correct the values that are not.'
            ) %}
        {% endif %}
        {% set terms = [] %}
        {% for level in levels if level or not is_undated %}
            {% set otherwise = 'when ' ~ text ~ " <> '' then 0" if is_undated else 'else 0' %}
            {% set is_level = 'case when ' ~ text ~ ' = ' ~ liftmart.literal(level) ~ ' then 1 ' ~ otherwise ~ ' end' %}
            {% do terms.append(liftmart.term(covariate ~ (' = ' ~ level if level else ' is unknown'), covariate, is_level)) %}
        {% endfor %}
        {{ return(terms) }}
    {% endif %}

    {% if column.kind in ['date', 'timestamp'] %}
        {% set sql = liftmart.seconds_since_1970(liftmart.cast(sql, 'timestamp')) %}
    {% elif column.kind == 'boolean' %}
        {% set sql = liftmart.one_if(sql) %}
    {% endif %}
    {% set counts = run_query(
        'select count(*) - count(' ~ sql ~ ') as n_unknown, count(case when abs(' ~ sql ~ ') >= 1e75 then 1 end) as n_huge ' ~ rows
    )[0] %}
    {% if counts[1] > 0 %}
        {% do liftmart.refuse('experiments.' ~ experiment ~ ': the covariate ' ~ covariate ~ ' has values that are not finite. Correct them, or leave them empty.') %}
    {% endif %}
    {{ return(liftmart.number_terms(covariate, sql, counts[0] > 0 and not is_undated)) }}
{% endmacro %}


{# The metrics whose past is unknown for some of an experiment's profiles. #}
{% macro unknown_pasts(profiles, experiment) %}
    {% set names, counts, found = [], [], [] %}
    {% for name, metric in liftmart.setting('metrics').items() if liftmart.has_own_covariate(metric) and not liftmart.is_undated(metric.get('pre_column', '')) %}
        {% do names.append(name) %}
        {% do counts.append('count(*) - count(' ~ liftmart.quoted('pre_' ~ name) ~ ') as n_' ~ loop.index) %}
    {% endfor %}
    {% for n_unknown in (run_query(
        'select ' ~ counts | join(', ') ~ ' from ' ~ profiles ~ ' where experiment_id = ' ~ liftmart.literal(experiment)
    )[0] if names else []) %}
        {% do found.extend([names[loop.index0]] if n_unknown else []) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
