{# The names of the switchbacks, whether or not this run analyses them. #}
{% macro switchbacks() %}
    {% set experiments = dict(liftmart.setting('experiments', {}), **liftmart.setting('other_experiments', {})) %}
    {{ return(experiments.items() | selectattr('1.switchback') | map('first') | list) }}
{% endmacro %}


{# Without any, their models are turned off. A run says so while dbt parses, before it has named any experiment. #}
{% macro has_switchbacks() %}
    {{ return(liftmart.setting('has_switchbacks', false) or liftmart.switchbacks() | length > 0) }}
{% endmacro %}


{# The config of a model of periods. #}
{% macro switchback_storage(kind) %}
    {{ return(liftmart.storage(kind, enabled=liftmart.has_switchbacks())) }}
{% endmacro %}


{# A period's place, from a row of the ledger or the cohort. It is NULL for any other profile. #}
{% macro place_of(relation) %}
    {{ return(relation ~ '.' ~ liftmart.quoted('switchback_place') if liftmart.has_switchbacks() else liftmart.literal(none)) }}
{% endmacro %}


{# The id by which logs and `profiles` know a row of the cohort. For a period, that is its place's. #}
{% macro source_id(relation) %}
    {% set own = relation ~ '.profile_id' %}
    {{ return('coalesce(' ~ liftmart.place_of(relation) ~ ', ' ~ own ~ ')' if liftmart.has_switchbacks() else own) }}
{% endmacro %}
