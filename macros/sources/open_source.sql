{#
    Resolves a source to something to select from, with its `where` applied, and lists its columns.
    `label` is its place in the config. A run gives a source in a raw table as the relation `narrowed`.
#}
{% macro open_source(settings, label) %}
    {% if settings.get('ref') %}
        {% set relation = ref(settings.ref) %}
    {% else %}
        {# It has no fixed place, but this shows it in the lineage. #}
        {% set section = label.split('.')[0] %}
        {% do source('liftmart_inputs', section if section in ['ledger', 'profiles', 'identities', 'logs'] else 'study_data') %}
        {% set relation = liftmart.read_files(label, settings) if settings.get('path') else settings.get('relation') %}
    {% endif %}
    {% set relation = settings.get('narrowed') or relation %}
    {% set opened = dict(
        settings,
        label=label,
        relation=relation,
        renames=settings.get('columns', {}),
        columns=[],
        place=liftmart.literal(label ~ ', ' ~ (settings.get('shown_as') or relation)),
    ) %}
    {% for column in liftmart.columns_of(relation) %}
        {% if column.name == 'liftmart_file' %}
            {% do opened.update(place=liftmart.literal(label ~ ', ') ~ ' || ' ~ liftmart.exact_name(column.name)) %}
        {% else %}
            {% set name = settings.get('whole_names', {}).get(column.name, column.name) %}
            {% do opened.columns.append(dict(column, name=name, sql=liftmart.respelt(settings, name))) %}
        {% endif %}
    {% endfor %}
    {% if settings.get('where') and execute %}
        {% do liftmart.check_quotes(settings.where) %}
        {% set condition = settings.get('requoted_where') or liftmart.with_paths(settings.where, opened) %}
        {% do opened.update(relation='(select * from ' ~ relation ~ ' as raw where ' ~ condition ~ '\n)') %}
    {% endif %}
    {{ return(opened) }}
{% endmacro %}


{# A column with each label in one spelling. A variant's spelling holds `within` one experiment. #}
{% macro respelt(source, name) -%}
    {%- set sql = 'raw.' ~ liftmart.exact_name(name) -%}
    {%- set changes = source.get('spellings', {}).get(name) -%}
    {%- if not changes -%}
        {{ return(sql) }}
    {%- endif -%}
    case
        {% for change in changes %}
        when {{ sql }} in ({{ liftmart.literals(change.written) }})
            {% for other, values in change.get('within', {}).items() %}
            and {{ liftmart.as_text({'sql': 'raw.' ~ liftmart.exact_name(other)}) }} in ({{ liftmart.literals(values) }})
            {% endfor %}
            then {{ liftmart.literal(change.meant) }}
        {% endfor %}
        else {{ sql }}
    end
{%- endmacro %}


{% macro find_column(columns, name) %}
    {% for column in columns if column.name | lower == name | lower %}
        {{ return(column) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# A column, or the field at a dotted path. A study must know whether a field is a number. #}
{% macro source_column(source, name, required=true) %}
    {% set column = liftmart.find_column(source.columns, name) or liftmart.field_column(source, name) %}
    {% if column and source.label.split('.')[0] not in ['ledger', 'profiles', 'identities', 'logs'] %}
        {% set column = liftmart.typed_field(source, column) %}
    {% endif %}
    {% if required and not column and execute %}
        {% do liftmart.refuse(
            source.label,
            source.label ~ ' has no column ' ~ name ~ '. It has: '
            ~ source.columns | map(attribute='name') | join(', ')
        ) %}
    {% endif %}
    {{ return(column) }}
{% endmacro %}


{# One of liftmart's own columns, under the name that the source gives it. #}
{% macro key_column(source, ours, required=false) %}
    {% set theirs = source.renames.get(ours, ours) %}
    {% if not theirs %}
        {{ return(none) }}
    {% elif theirs is not string %}
        {{ return(liftmart.find_column(source.columns, theirs | join(' or ')) or liftmart.first_known(source, theirs)) }}
    {% endif %}
    {{ return(liftmart.source_column(source, theirs, required or ours in source.renames)) }}
{% endmacro %}


{# A study's source, which may also be an experiment's profiles. #}
{% macro open_side(side, label) %}
    {% if not side.get('experiment') %}
        {{ return(liftmart.open_source(side, label)) }}
    {% endif %}
    {% set rows = '(select * from ' ~ ref('experiment_profiles') ~ ' where experiment_id = ' ~ liftmart.literal(side.experiment)
        ~ (' and variant = ' ~ liftmart.literal(side.variant) if side.get('variant') else '') ~ ')' %}
    {{ return(dict(liftmart.open_source(dict(side, relation=rows), label), place=liftmart.literal(label))) }}
{% endmacro %}


{# A column as attributes and conditions have it. Times are on the local clock, as a condition would state them. #}
{% macro natural_value(source, column) %}
    {% if column.kind == 'instant' %}
        {{ return(liftmart.utc_to_local(liftmart.instant_to_utc(column.sql))) }}
    {% elif column.kind == 'timestamp' and source.get('timezone') %}
        {{ return(liftmart.utc_to_local(liftmart.local_to_utc(column.sql, source.timezone))) }}
    {% endif %}
    {{ return('case when not ' ~ liftmart.is_blank(column) ~ ' then ' ~ column.sql ~ ' end' if column.kind == 'number' else column.sql) }}
{% endmacro %}
