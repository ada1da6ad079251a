{#
    Each selection-bias study's two sides, as relations of numeric terms z0, z1, ... and outcomes
    y0, y1, ... Numbers are taken about the sample's mean, and an unknown one is marked by a term.
#}
{% macro selection_studies() %}
    {% set studies = [] %}
    {% for name, study in liftmart.setting('selection_bias', {}).items() %}
        {% set label = 'selection_bias.' ~ name %}
        {% set sample = liftmart.open_side(study.sample, label ~ '.sample') %}
        {% set population = study.get('population') and liftmart.open_side(study.population, label ~ '.population') %}
        {% if execute %}
            {% set terms = [] %}
            {% for auxiliary in study.auxiliaries %}
                {% do terms.extend(liftmart.auxiliary_terms(auxiliary, study, [sample, population] | select | list)) %}
            {% endfor %}
            {% if terms | length > 100 %}
                {% do liftmart.refuse(label ~ ': its auxiliaries make ' ~ terms | length ~ ' terms. The limit is 100.') %}
            {% endif %}
            {% do studies.append({
                'name': name,
                'outcomes': study.outcomes,
                'terms': terms,
                'sample': liftmart.select_side(sample, terms, 0, study.outcomes),
                'population': population and liftmart.select_side(population, terms, 1, []),
                'is_weighted': population and population.get('weight'),
            }) %}
        {% endif %}
    {% endfor %}
    {{ return(studies) }}
{% endmacro %}


{% macro select_side(side, terms, position, outcomes) -%}
    (
        select
            {% for term in terms %}
            {{ liftmart.cast(term.sql[position], 'number') }} as z{{ loop.index0 }},
            {% endfor %}
            {% for outcome in outcomes %}
            {{ liftmart.read_number(side, liftmart.source_column(side, outcome)) }} as y{{ loop.index0 }},
            {% endfor %}
            {% if side.get('weight') %}
            {% set weight = liftmart.read_number(side, liftmart.source_column(side, side.weight)) %}
            case when {{ weight }} >= 0 then {{ weight }} else {{ liftmart.raise_error(
                "'Unreadable input: ' || " ~ side.place ~ ' || '
                ~ liftmart.literal(', column ' ~ side.weight ~ ': a weight is empty or negative.'),
                'number'
            ) }} end
            {% else %}
            {{ liftmart.cast('1', 'number') }}
            {% endif %}
                as w
        from {{ side.relation }} as raw
    )
{%- endmacro %}


{# Each term has its SQL for every side, the sample first. #}
{% macro auxiliary_terms(name, study, sides) %}
    {% set columns, is_text = [], [] %}
    {% for side in sides %}
        {% set column = liftmart.source_column(side, name) %}
        {% set kind = liftmart.inferred_kinds(side, [column])[column.name] if side.all_text else column.kind %}
        {% do columns.append(column) %}
        {% do is_text.append(kind not in ['integer', 'number', 'boolean']) %}
    {% endfor %}
    {% set is_category = name in study.get('categories', []) or study.get('population_means', {}).get(name) is mapping %}
    {% if not is_category and is_text | unique | list | length > 1 %}
        {% do liftmart.refuse(
            sides[is_text.index(true)].label ~ ': ' ~ name ~ ' is text or empty here, and numbers on the other side. '
            ~ 'Correct it or, if the numbers are only codes, list it under categories.'
        ) %}
    {% endif %}
    {% if is_category or is_text[0] %}
        {{ return(liftmart.level_terms(name, sides, columns)) }}
    {% endif %}

    {% set values, filled, unknown, n_unknown = [], [], [], [] %}
    {% for side in sides %}
        {% do values.append(liftmart.read_number(side, columns[loop.index0])) %}
        {% do n_unknown.append(run_query('select count(*) - count(' ~ values[-1] ~ ') from ' ~ side.relation ~ ' as raw')[0][0]) %}
    {% endfor %}
    {% set centre = '%.17e' | format(run_query('select coalesce(avg(' ~ values[0] ~ '), 0) from ' ~ sides[0].relation ~ ' as raw')[0][0]) %}
    {% for value in values %}
        {% do filled.append('coalesce(' ~ value ~ ' - ' ~ centre ~ ', 0)') %}
        {% do unknown.append('case when ' ~ value ~ ' is null then 1 else 0 end') %}
    {% endfor %}
    {{ return(
        [{'auxiliary': name, 'level': none, 'centre': centre, 'sql': filled}]
        + ([{'auxiliary': name, 'level': '(unknown)', 'centre': 0, 'sql': unknown}] if n_unknown | sum else [])
    ) }}
{% endmacro %}


{% macro level_terms(name, sides, columns) %}
    {% set labels, levels = [], [] %}
    {% for side in sides %}
        {% do labels.append('coalesce(' ~ liftmart.level_of(columns[loop.index0]) ~ ", '(unknown)')") %}
        {% set found = run_query('select distinct ' ~ labels[-1] ~ ' as label from ' ~ side.relation ~ ' as raw limit 101') %}
        {% if found | length > 100 %}
            {% do liftmart.refuse(
                side.label ~ ': ' ~ name ~ ' is a category with more than 100 levels. '
                ~ 'Group them or, if it should be a number, correct the values that are not.'
            ) %}
        {% endif %}
        {% do levels.extend(found.columns[0].values() | sort(case_sensitive=true)) %}
    {% endfor %}
    {% set terms = [] %}
    {% for level in levels | unique(case_sensitive=true) %}
        {% set sql = [] %}
        {% for label in labels %}
            {% do sql.append('case when ' ~ label ~ ' = ' ~ liftmart.literal(level) ~ ' then 1 else 0 end') %}
        {% endfor %}
        {% do terms.append({'auxiliary': name, 'level': level, 'centre': 0, 'sql': sql}) %}
    {% endfor %}
    {{ return(terms) }}
{% endmacro %}


{# The lower triangle of the sums of weight × column × column. The constant 1 is the first column. #}
{% macro cross_products(columns, weight) %}
    {% set sums = [] %}
    {% for row in ['1'] + columns %}
        {% for column in (['1'] + columns)[:loop.index] %}
            {% do sums.append('coalesce(sum(' ~ weight ~ ' * ' ~ row ~ ' * ' ~ column ~ '), 0)') %}
        {% endfor %}
    {% endfor %}
    {{ return(liftmart.array_of(sums)) }}
{% endmacro %}
