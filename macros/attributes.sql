{% macro key_names() %}
    {{ return(['experiment_id', 'profile_id', 'variant', 'assigned_at', 'triggered_at', 'first_exposed_at']) }}
{% endmacro %}


{# The attributes of a staged relation. liftmart's working columns start with its name. #}
{% macro attributes_of(relation) %}
    {% set attributes, keys = [], liftmart.key_names() %}
    {% for column in liftmart.columns_of(relation) if column.name | lower not in keys and not column.name.lower().startswith('liftmart_') %}
        {% do attributes.append(dict(column, sql=liftmart.quoted(column.name))) %}
    {% endfor %}
    {{ return(attributes) }}
{% endmacro %}


{# The same with each one's `mart_sql`. It gives way to a metric of its name, unless it is that metric. #}
{% macro mart_attributes(relation, metric_columns) %}
    {% set taken, found = {}, [] %}
    {% for column in metric_columns %}
        {% do taken.update({column.name | lower: column}) %}
    {% endfor %}
    {% for attribute in liftmart.attributes_of(relation) %}
        {% set rival = taken.get(attribute.name | lower) %}
        {% if not (rival and rival.is_attribute) %}
            {% do found.append(dict(attribute, mart_sql=liftmart.quoted(attribute.name ~ ('_attribute' if rival else '')))) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Those of the columns that some experiment names under one of `keys`, each with its name in lower case. #}
{% macro named_under(keys, columns) %}
    {% set names, found = [], {} %}
    {% for experiment in liftmart.setting('experiments', {}).values() %}
        {% for key in keys if experiment.get(key) %}
            {% do names.extend(([experiment[key]] if experiment[key] is string else experiment[key]) | map('lower')) %}
        {% endfor %}
    {% endfor %}
    {% for column in columns if column.name | lower in names %}
        {% do found.update({column.name | lower: dict(column, key=column.name | lower)}) %}
    {% endfor %}
    {{ return(found.values() | list) }}
{% endmacro %}


{# The columns of experiment_profiles that some experiment adjusts or splits by, as `profiles` has them. #}
{% macro baseline_columns(profiles, keys) %}
    {% set columns, found = liftmart.attributes_of(profiles), [] %}
    {% set renamed = [] %}
    {% for column in columns if column.name.lower().endswith('_attribute') %}
        {% do renamed.append(dict(column, name=column.name[:-10])) %}
    {% endfor %}
    {% for column in liftmart.named_under(keys, columns + renamed) %}
        {% do found.append(liftmart.with_number(column)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# A column with its value as a `number`, unless it is text. #}
{% macro with_number(column) %}
    {% if column.kind in ['date', 'timestamp'] %}
        {{ return(dict(column, number=liftmart.seconds_since_1970(liftmart.cast(column.sql, 'timestamp')))) }}
    {% endif %}
    {% set number = liftmart.one_if(column.sql) if column.kind == 'boolean' else column.sql %}
    {{ return(dict(column, number=none if column.kind in ['text', 'other'] else liftmart.cast(number, 'number'))) }}
{% endmacro %}


{# The text, or the number, of whichever column `name` holds the lower-case name of. #}
{% macro pick(name, columns, kind='text') -%}
    case
        {%- for column in columns if kind == 'text' or column.number %}
        when {{ name }} = {{ liftmart.literal(column.key) }} then {{ liftmart.as_text(column) if kind == 'text' else column.number }}
        {%- endfor %}
        when false then {{ liftmart.cast('null', kind) }}
    end
{%- endmacro %}


{# The most entries that any experiment lists under a key. #}
{% macro longest_list(key) %}
    {{ return(([[]] + liftmart.setting('experiments', {}).values() | map(attribute=key) | select | list) | map('length') | max) }}
{% endmacro %}


{#
    Joins the version of a profile's attributes that stood at a time. A version that has only a date
    may have come later that day, so a time of day looks at the evening before.
#}
{% macro stood_at(time, version='profiles') -%}
    {%- set zone = liftmart.setting('profiles', {}).get('timezone') -%}
    {%- set midnight = liftmart.local_midnight(time, zone) -%}
    {%- set moment -%}
        case when {{ version }}.liftmart_is_by_day and {{ time }} > {{ midnight }} then {{ liftmart.add_seconds(midnight, -1) }} else {{ time }} end
    {%- endset -%}
    coalesce({{ moment }} >= {{ version }}.liftmart_valid_from, {{ version }}.liftmart_valid_from is not null or not {{ version }}.liftmart_has_times)
    and coalesce({{ moment }} < {{ version }}.liftmart_valid_until, true)
{%- endmacro %}
