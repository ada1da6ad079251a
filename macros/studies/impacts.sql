{# The value that is aggregated, and then any label that splits it into series. #}
{% macro inputs_of_impact(study) %}
    {{ return([liftmart.input_of(study)] + ([liftmart.input_of(dict(study, value=study.by), 'text')] if study.get('by') else [])) }}
{% endmacro %}


{% macro series_of_impact(study) %}
    {{ return([study.get('response') or study.log] + study.get('controls', [])) }}
{% endmacro %}


{% macro select_numbers(count, name) %}
    {{ return(liftmart.select_rows({name: 'integer'}, range(count) | batch(1) | list)) }}
{% endmacro %}


{# A series' position in the study, from its label. NULL for a label that the study leaves out. #}
{% macro series_number(study, label) -%}
    case {{ label }}
        {% for series in liftmart.series_of_impact(study) %}
        when {{ liftmart.literal(series) }} then {{ loop.index0 }}
        {% endfor %}
    end
{%- endmacro %}


{# Days since 1970, of a time on the local clock. #}
{% macro days_since_1970(clock) %}
    {{ return(liftmart.cast('floor(' ~ liftmart.seconds_since_1970(clock) ~ ' / 86400)', 'integer')) }}
{% endmacro %}
