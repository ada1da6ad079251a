{# What impact studies read from the logs. #}
{% macro impact_readers() %}
    {% set found = [] %}
    {% for name, study in liftmart.setting('impacts', {}).items() if study.get('log') %}
        {% do found.extend(liftmart.readers_of_impact(name, study)) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# The value that is aggregated, and then any label that splits it into series. #}
{% macro readers_of_impact(name, study) %}
    {% set found = [liftmart.event_reader('impacts.' ~ name, study)] %}
    {% if study.get('by') %}
        {% do found.append(liftmart.event_reader('impacts.' ~ name, dict(study, value=study.by), 'text')) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}


{% macro series_of_impact(study) %}
    {{ return([study.get('response') or study.log] + study.get('controls', [])) }}
{% endmacro %}


{% macro select_each(values, name) -%}
    {% for value in values %}
    {{ 'union all' if not loop.first }} select {{ value }} as {{ name }}
    {% endfor %}
{%- endmacro %}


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
