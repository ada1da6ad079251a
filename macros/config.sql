{# The one accessor for the `liftmart` var. #}
{% macro setting(key, default=none) %}
    {% set stated = var('liftmart') %}
    {% if key == 'experiments' and stated.get('defaults') %}
        {% set experiments = {} %}
        {% for name, own in stated.get(key, {}).items() %}
            {% do experiments.update({name: dict(stated.defaults, **own or {})}) %}
        {% endfor %}
        {{ return(experiments) }}
    {% endif %}
    {{ return(stated.get(key) or default) }}
{% endmacro %}


{# A query for these rows. `columns` gives each column's kind. #}
{% macro select_rows(columns, rows=[]) %}
    {% set quote, nulls, written = adapter.dispatch('literal', 'liftmart'), [], [] %}
    {% for kind in columns.values() %}
        {% do nulls.append(liftmart.cast('null', 'text' if kind == 'timestamp' else kind)) %}
    {% endfor %}
    {% for row in rows or [[none] * columns | length] %}
        {% set cells = [] %}
        {% for cell in row %}
            {% do cells.append(quote(cell) if cell is string else nulls[loop.index0] if cell is none or cell is undefined else cell | lower) %}
        {% endfor %}
        {% do written.append(cells) %}
    {% endfor %}
    select
        {%- for name, kind in columns.items() %}
        {{ liftmart.cast(name, kind) }} as {{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from {{ adapter.dispatch('listed_rows', 'liftmart')(columns | list, written) }}
    {{ 'where false' if not rows }}
{% endmacro %}

{% macro default__listed_rows(names, rows) -%}
    (
        values
        ({{ rows | map('join', ', ') | join('),\n        (') }})
    ) as listed ({{ names | join(', ') }})
{%- endmacro %}


{% macro seconds(duration) %}
    {% set parts = modules.re.fullmatch('(\\d+) ?([smhdw])', duration | string) %}
    {% if not parts %}
        {% do liftmart.refuse('', duration ~ ' is not a duration. Write one like 6h or 7d.') %}
    {% endif %}
    {{ return(parts[1] | int * {'s': 1, 'm': 60, 'h': 3600, 'd': 86400, 'w': 604800}[parts[2]]) }}
{% endmacro %}


{# 2% or 0.02, as a number. #}
{% macro share(stated) %}
    {{ return(stated[:-1] | float / 100 if (stated | string).endswith('%') else stated | float) }}
{% endmacro %}


{# A time from the var, as text in UTC. One that the clocks show twice is the later. #}
{% macro stated_time(value, plus_seconds=0) %}
    {% if not value %}
        {{ return(none) }}
    {% endif %}
    {% set parts = modules.re.fullmatch(
        '(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)(?:[ T](\\d\\d?):(\\d\\d)(?::(\\d\\d)(?:[.](\\d+))?)? ?(Z|UTC|([+-])(\\d\\d):?(\\d\\d)?)?)?',
        value | string
    ) %}
    {% if not parts %}
        {% do liftmart.refuse('', value ~ ' is not a time. Write it like 2026-01-31 09:00.') %}
    {% endif %}
    {% set clock = modules.datetime.datetime(*parts.groups('0')[:6] | map('int') | list + [((parts[7] or '') ~ '000000')[:6] | int]) %}
    {% if parts[8] %}
        {% set offset = ((parts[10] or 0) | int * 3600 + (parts[11] or 0) | int * 60) * (-1 if parts[9] == '-' else 1) %}
    {% else %}
        {% set offset = modules.pytz.timezone(liftmart.setting('timezone', 'UTC')).localize(clock).utcoffset().total_seconds() %}
    {% endif %}
    {{ return((clock + modules.datetime.timedelta(seconds=plus_seconds - offset)) | string) }}
{% endmacro %}


{% macro timestamp_of(value) %}
    {{ return(liftmart.cast("'" ~ liftmart.stated_time(value) ~ "'" if value else 'null', 'timestamp')) }}
{% endmacro %}


{% macro as_of() %}
    {{ return(liftmart.timestamp_of(liftmart.setting('as_of') or run_started_at.isoformat())) }}
{% endmacro %}


{# A failure names its place in the config, and any column, in marks that the command line reads. #}
{% macro blame(place, column='') %}
    {{ return('Unreadable input ⟦' ~ place ~ '⟧⟦' ~ column ~ '⟧ ') }}
{% endmacro %}


{% macro refuse(place, message) %}
    {% do exceptions.raise_compiler_error(liftmart.blame(place) ~ message) %}
{% endmacro %}


{# Fails the query at the first row that reaches it. `message` is SQL, and follows the experiment's name. #}
{% macro stop_experiment(experiment_id, message, kind) %}
    {% set place = "experiments.' || " ~ experiment_id ~ " || '" %}
    {{ return(liftmart.raise_error("'" ~ liftmart.blame(place) ~ place ~ ": ' || " ~ message, kind)) }}
{% endmacro %}
