{# Every source that may have expectations, by its place in the config. #}
{% macro sources_by_label() %}
    {% set found = {} %}
    {% for label in ['ledger', 'profiles', 'identities'] if liftmart.setting(label) %}
        {% do found.update({label: liftmart.setting(label)}) %}
    {% endfor %}
    {% for name, log in liftmart.setting('logs', {}).items() %}
        {% do found.update({'logs.' ~ name: log}) %}
    {% endfor %}
    {% for kind in ['selection_bias', 'observational', 'impacts'] %}
        {% for name, study in liftmart.setting(kind, {}).items() %}
            {% for side in ['sample', 'population', 'data'] if study.get(side) and not study[side].get('experiment') %}
                {% do found.update({[kind, name, side] | join('.'): study[side]}) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{#
    What Great Expectations needs to judge one expectation, as SQL: the condition of a row that
    `is_missing` and so is passed over, that of one that `is_unexpected`, and an aggregate that is `observed`.
#}
{% macro expectation_tests(source, expectation) %}
    {% set kind = expectation.type %}
    {% if kind.startswith('expect_table_row_count') %}
        {{ return({}) }}
    {% endif %}
    {% set column = liftmart.source_column(source, expectation.column) %}
    {% set values = expectation.get('value_set', []) | map('string') | list %}
    {% set text = liftmart.strip(liftmart.as_text(column)) %}
    {% set is_missing = '(coalesce(' ~ text ~ ", '') = '')" if 'NA' in values else '(' ~ liftmart.is_blank(column) ~ ')' %}
    {% set aggregate = modules.re.fullmatch('expect_column_(mean|min|max|sum)_to_be_between', kind) %}
    {% if kind.endswith('be_null') %}
        {{ return({'is_missing': is_missing, 'is_unexpected': is_missing if '_not_' in kind else 'not ' ~ is_missing}) }}
    {% elif aggregate %}
        {% set number = 'case when not ' ~ is_missing ~ ' then ' ~ liftmart.lenient_number(source, column) ~ ' end' %}
        {{ return({'is_missing': is_missing, 'observed': aggregate[1] | replace('mean', 'avg') ~ '(' ~ number ~ ')'}) }}
    {% elif kind == 'expect_column_value_lengths_to_be_between' %}
        {% set holds = liftmart.is_within_bounds('length(' ~ text ~ ')', expectation) %}
    {% elif kind == 'expect_column_values_to_be_between' %}
        {% set is_time = [expectation.get('min_value'), expectation.get('max_value')] | reject('none') | reject('number') | list %}
        {% set value = liftmart.parsed_time(source, column) if is_time else liftmart.lenient_number(source, column) %}
        {% set holds = liftmart.is_within_bounds(value, expectation) %}
    {% elif kind.endswith('in_set') %}
        {% set holds = ('not ' if '_not_' in kind else '') ~ liftmart.is_in_set(column, text, values) %}
    {% elif kind.endswith('match_regex') %}
        {% set holds = ('not ' if '_not_' in kind else '') ~ liftmart.contains_match(text, expectation.regex) %}
    {% else %}
        {% do liftmart.refuse(source.label, source.label ~ ": liftmart can't run " ~ kind) %}
    {% endif %}
    {# A value that can't be read as a number or a time is within no bounds. #}
    {{ return({'is_missing': is_missing, 'is_unexpected': 'not ' ~ is_missing ~ ' and not coalesce(' ~ holds ~ ', false)'}) }}
{% endmacro %}


{% macro lenient_number(source, column) %}
    {% if column.kind in ['date', 'timestamp', 'instant'] %}
        {% do liftmart.refuse(source.label, source.label ~ ': an expectation compares ' ~ column.name ~ ', which holds times, with numbers.') %}
    {% elif column.kind == 'boolean' %}
        {{ return(liftmart.one_if(column.sql)) }}
    {% elif column.kind in ['integer', 'number'] %}
        {{ return(liftmart.cast(column.sql, 'number')) }}
    {% endif %}
    {{ return(liftmart.text_to_number(source, liftmart.trimmed(column))) }}
{% endmacro %}


{% macro is_within_bounds(value, expectation) %}
    {% set tests = [] %}
    {% for end, sign in [('min', '>'), ('max', '<')] if expectation.get(end ~ '_value') is not none %}
        {% set bound = expectation[end ~ '_value'] %}
        {% set limit = liftmart.cast(bound, 'number') if bound is number else liftmart.timestamp_of(bound) %}
        {% do tests.append(value ~ ' ' ~ sign ~ ('' if expectation.get('strict_' ~ end) else '=') ~ ' ' ~ limit) %}
    {% endfor %}
    {{ return('(' ~ tests | join(' and ') ~ ')') }}
{% endmacro %}


{# In a column of numbers, 2 is 2.0. #}
{% macro is_in_set(column, text, values) %}
    {% if column.kind == 'number' %}
        {% set numbers = [] %}
        {% for value in values if modules.re.fullmatch('[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,2})?', value) %}
            {% do numbers.append(liftmart.cast(value, 'number')) %}
        {% endfor %}
        {{ return('(' ~ liftmart.cast(column.sql, 'number') ~ ' in (' ~ numbers | join(', ') ~ '))' if numbers else 'false') }}
    {% endif %}
    {{ return('(' ~ text ~ ' in (' ~ liftmart.literals(values | map('lower') | list if column.kind == 'boolean' else values) ~ '))') }}
{% endmacro %}


{# The counts for an expectation that some columns are unique. A row in which all of them are empty is passed over. #}
{% macro select_uniqueness(source, expectation) -%}
    {%- set cells = {} -%}
    {%- for name in expectation.get('column_list') or [expectation.column] -%}
        {%- do cells.update({'cell_' ~ loop.index: liftmart.read_text(liftmart.source_column(source, name))}) -%}
    {%- endfor -%}
    {%- set is_missing = 'coalesce(' ~ cells | join(', ') ~ ', null) is null' -%}
    select
        sum(n) as n_rows,
        sum(case when {{ is_missing }} then n end) as n_missing,
        sum(case when n > 1 and not {{ is_missing }} then n end) as n_unexpected,
        {{ liftmart.cast('null', 'number') }} as observed
    from (
        select {{ cells | join(', ') }}, count(*) as n
        from (
            select {% for name, sql in cells.items() %}{{ sql }} as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
            from {{ source.relation }} as raw
        ) as cells
        group by {{ cells | join(', ') }}
    ) as counted
{%- endmacro %}


{# The counts for all other expectations, by their place in the source's list, from one pass over its rows. #}
{% macro select_expectation_counts(source, expectations) -%}
    select
        places.place,
        totals.n_rows,
        {%- for name in ['n_missing', 'n_unexpected', 'observed'] %}
        case places.place
            {%- for place in expectations %}
            when {{ place }} then totals.{{ name }}_{{ place }}
            {%- endfor %}
        end as {{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from (
        select
            {%- for place, expectation in expectations.items() %}
            {%- set tests = liftmart.expectation_tests(source, expectation) %}
            count(case when {{ tests.get('is_missing', 'false') }} then 1 end) as n_missing_{{ place }},
            count(case when {{ tests.get('is_unexpected', 'false') }} then 1 end) as n_unexpected_{{ place }},
            {{ liftmart.cast(tests.get('observed', 'null'), 'number') }} as observed_{{ place }},
            {%- endfor %}
            count(*) as n_rows
        from {{ source.relation }} as raw
    ) as totals
    cross join ({{ liftmart.select_rows({'place': 'integer'}, expectations | batch(1) | list) }}) as places
{%- endmacro %}
