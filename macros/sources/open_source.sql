{#
    Resolves a source to something to select from, and lists its columns.
    A CSV or JSON file arrives as text: `typed` then decides each column's kind from all its values.
    The command line passes such files already tidied, marked `all_text` and `is_tidied`.
#}
{% macro open_source(source, label) %}
    {% set format = liftmart.file_format(source) %}
    {% if source.get('ref') %}
        {% set relation = ref(source.ref) %}
    {% elif format %}
        {% set paths = [source.path] if source.path is string else source.path %}
        {% set relation = liftmart.read_files(paths, format, source.get('is_tidied', false)) %}
    {% else %}
        {% set relation = source.get('relation') %}
    {% endif %}
    {% set columns = liftmart.columns_of(relation) %}
    {% set opened = dict(
        source,
        label=label,
        relation=relation,
        renames=source.get('columns', {}),
        columns=[],
        all_text=liftmart.is_all_text(source),
        place=liftmart.literal(label ~ ', ' ~ (source.get('shown_as') or relation)),
    ) %}
    {% for column in columns %}
        {% if column.name == 'liftmart_file' %}
            {% do opened.update(place=liftmart.literal(label ~ ', ') ~ ' || liftmart_file') %}
        {% else %}
            {% do opened.columns.append(dict(column, sql=liftmart.respelt(source, column.name))) %}
        {% endif %}
    {% endfor %}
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


{% macro file_format(source) %}
    {% if not source.get('path') %}
        {{ return(none) }}
    {% endif %}
    {% set path = (source.path if source.path is string else source.path[0]) | lower %}
    {% if path.endswith(('.parquet', '.pq')) %}
        {{ return('parquet') }}
    {% endif %}
    {{ return('json' if modules.re.search('[.](jsonl?|ndjson)([.]gz)?$', path) else 'csv') }}
{% endmacro %}


{% macro is_all_text(source) %}
    {{ return(source.get('all_text', false) or liftmart.file_format(source) in ['csv', 'json']) }}
{% endmacro %}


{% macro find_column(columns, name) %}
    {% for column in columns if column.name | lower == name | lower %}
        {{ return(column) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{% macro source_column(source, name, required=true) %}
    {% set column = liftmart.find_column(source.columns, name) %}
    {% if required and not column and execute %}
        {% do liftmart.refuse(
            source.label ~ ' has no column ' ~ name ~ '. It has: '
            ~ source.columns | map(attribute='name') | join(', ')
        ) %}
    {% endif %}
    {{ return(column) }}
{% endmacro %}


{# One of liftmart's own columns, under the name that the source gives it. #}
{% macro key_column(source, ours, required=false) %}
    {{ return(liftmart.source_column(source, source.renames.get(ours, ours), required or ours in source.renames)) }}
{% endmacro %}


{# A study's source, which may also be an experiment's profiles. #}
{% macro open_side(source, label) %}
    {% if not source.get('experiment') %}
        {{ return(liftmart.open_source(source, label)) }}
    {% endif %}
    {% set rows = liftmart.profiles_of(source.experiment, source.get('variant')) %}
    {{ return(dict(liftmart.open_source(dict(source, relation=rows), label), place=liftmart.literal(label))) }}
{% endmacro %}
