{#
    Dotted paths, lists of columns and a source's `where`, for plain dbt. A run narrows its sources
    before dbt starts, so there each of these is already a column, and the rows are already filtered.
#}

{# The field at a dotted path as a column, or none if the path starts in no column. #}
{% macro field_column(source, name, is_strict=true) %}
    {% set parts = name.split('.') %}
    {% for size in range(parts | length - 1, 0, -1) if liftmart.find_column(source.columns, parts[:size] | join('.')) %}
        {% set root, keys = liftmart.find_column(source.columns, parts[:size] | join('.')), parts[size:] %}
        {% set type = root.type | upper %}
        {% if type.startswith('STRUCT') and '[]' not in type and 'ARRAY<' not in type and 'JSON' not in type %}
            {% set steps = [root.sql] %}
            {% for key in keys %}
                {% do steps.append(liftmart.exact_name(key)) %}
            {% endfor %}
            {% set member = liftmart.columns_of('(select ' ~ steps | join('.') ~ ' as member from ' ~ source.relation ~ ' as raw)')[0] %}
            {{ return(dict(member, name=name, sql=steps | join('.'))) }}
        {% endif %}
        {{ return({
            'name': name, 'kind': 'text', 'type': 'text', 'is_field': true,
            'sql': 'nullif(' ~ liftmart.field_text(root.sql, type, keys | join('.'), is_strict) ~ ", 'NaN')",
        }) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# A field of JSON as a number or a boolean, if all its values are. This asks the warehouse. #}
{% macro typed_field(source, column) %}
    {% if not column.get('is_field') %}
        {{ return(column) }}
    {% endif %}
    {% set number, truth = liftmart.try_cast('cell', 'number'), liftmart.try_cast('cell', 'boolean') %}
    {% set counts = run_query(
        'select count(cell) as n, count(case when not ' ~ liftmart.matches('cell', '0[0-9].*') ~ ' then ' ~ number ~ ' end) as n_numbers, '
        ~ 'count(' ~ truth ~ ') as n_truths from (select ' ~ liftmart.known_text(column.sql) ~ ' as cell from ' ~ source.relation ~ ' as raw) as cells'
    ).rows[0] %}
    {% for kind in ['number', 'boolean'] %}
        {% if counts[0] and counts[loop.index] == counts[0] %}
            {{ return(dict(column, kind=kind, is_field=false, sql=liftmart.try_cast(liftmart.known_text(column.sql), kind))) }}
        {% endif %}
    {% endfor %}
    {{ return(column) }}
{% endmacro %}


{# The first of several columns that is not empty. #}
{% macro first_known(source, names) %}
    {% set columns, texts = [], [] %}
    {% for name in names if execute %}
        {% do columns.append(liftmart.source_column(source, name)) %}
        {% do texts.append(liftmart.read_text(columns[-1])) %}
    {% endfor %}
    {% set kinds = columns | map(attribute='kind') | unique | list %}
    {% set are_times = kinds | length == 1 and kinds[0] in ['date', 'timestamp', 'instant'] %}
    {{ return({
        'name': names | join(' or '),
        'kind': kinds[0] if are_times else 'text',
        'sql': 'coalesce(' ~ (columns | map(attribute='sql') if are_times else texts) | join(', ') ~ ')',
    } if execute else none) }}
{% endmacro %}


{# A condition in pieces. A dotted path has a `name`, and the `kind` that what follows it implies. #}
{% macro pieces_of(sql) %}
    {% set part = '(?:"(?:[^"]|"")*"|[\\w$]+)' %}
    {% set subquery = '[(]\\s*select\\b(?:[^()]|[(](?:[^()]|[(][^()]*[)])*[)])*[)]' %}
    {% set path = '(?!\\d)' ~ part ~ '(?:[.]' ~ part ~ '(?![\\w$]*\\s*[(]))+' %}
    {% set pieces = [] %}
    {% for match in modules.re.finditer("(?i)'[^']*'|--.*|" ~ subquery ~ '|(' ~ path ~ ')|' ~ part ~ '|(?s:.)', sql) %}
        {% set before, after = sql[:match.start()], sql[match.end():] %}
        {% set piece = {'sql': match[0], 'is_keyword': after.lstrip().startswith(("'", '(')) or before.lower().rstrip().endswith((' as', '::'))} %}
        {% if match[1] %}
            {% set keys = [] %}
            {% for key in modules.re.findall(part, match[1]) %}
                {% do keys.append(key[1:-1] | replace('""', '"') if key[0] == '"' else key) %}
            {% endfor %}
            {% set is_number = modules.re.match('(?i)\\s*([<>=!]+|(not\\s+)?(between|in\\s*[(])|[-+*/%])\\s*-?[.]?\\d', after)
                or modules.re.search('\\d\\s*([<>=!]+|[-+*/%])\\s*$', before) %}
            {% set is_truth = modules.re.match('(?i)\\s*([<>=!]+|is(\\s+not)?)\\s*(true|false)\\b', after) or (
                modules.re.match('(?i)[\\s)]*($|and\\b|or\\b)', after) and modules.re.search('(?i)(^|\\b(and|or|not))[\\s(]*$', before)
            ) %}
            {% do piece.update(name=keys | join('.'), kind='number' if is_number else 'boolean' if is_truth else none) %}
        {% endif %}
        {% do pieces.append(piece) %}
    {% endfor %}
    {{ return(pieces) }}
{% endmacro %}


{# A condition with each path as the column of that name or, given a `source`, as its field, with times on the local clock. #}
{% macro with_paths(sql, source=none) %}
    {% set written = [] %}
    {% for piece in liftmart.pieces_of(sql) if source or '.' in sql %}
        {% set name = piece.name or piece.sql.strip('"') %}
        {% set column = source and (
            liftmart.find_column(source.columns, name) or (piece.name and liftmart.field_column(source, name, is_strict=false))
        ) %}
        {% set is_read = column and (piece.name or (column.kind in ['instant', 'timestamp'] and not piece.is_keyword)) %}
        {% set value = liftmart.natural_value(source, column) if is_read else liftmart.quoted(name) if piece.name and not source else piece.sql %}
        {% do written.append(liftmart.try_cast(liftmart.cast(value, 'text'), piece.kind) if piece.kind else value) %}
    {% endfor %}
    {{ return(written | join or sql) }}
{% endmacro %}


{# The fields that these conditions or names reach in a source, apart from its real columns. #}
{% macro fields_named(source, conditions, names=[]) %}
    {% set wanted, found = names | list, [] %}
    {% for sql in conditions if sql and '.' in sql %}
        {% do wanted.extend(liftmart.pieces_of(sql) | map(attribute='name') | select) %}
    {% endfor %}
    {% for name in wanted | unique if '.' in name and not liftmart.find_column(source.columns, name) %}
        {% do found.append(liftmart.field_column(source, name)) %}
    {% endfor %}
    {{ return(found | select | list) }}
{% endmacro %}
