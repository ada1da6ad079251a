{#
    `liftmart run` names the tables that its last run kept, and builds only what has changed.
    Plain dbt has none, so it builds everything.
#}
{% macro previous(model) %}
    {{ return(liftmart.setting('previous', {}).get(model)) }}
{% endmacro %}


{# The same for what no source can give again, so that a full refresh has these too. #}
{% macro published(model) %}
    {{ return(liftmart.setting('published', {}).get(model)) }}
{% endmacro %}


{# Joins an assignment's own published row. One that has moved in time has other windows. #}
{% macro is_published_as(assignments, published) -%}
    {{ assignments }}.experiment_id = {{ published }}.experiment_id
    and {{ assignments }}.profile_id = {{ published }}.profile_id
    and {{ assignments }}.assigned_at = {{ published }}.assigned_at
{%- endmacro %}


{# The experiments whose published values of a metric or a `trigger` still mean what the config does. #}
{% macro experiments_keeping(input) %}
    {% set found = [] %}
    {% for name, inputs in liftmart.setting('unchanged_inputs', {}).items() if input in inputs %}
        {% do found.append(name) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# The columns of experiment_profiles that may take published values, as their log has expired. #}
{% macro kept_columns() %}
    {% set spans, found = liftmart.spans(), [] %}
    {% for column in liftmart.metric_columns() if liftmart.experiments_keeping('metrics.' ~ column.metric) %}
        {% set expired = [] %}
        {% for window in column.windows if spans.get(window.log, {}).get('has_expired') %}
            {% do expired.append('cohort.' ~ window.status ~ " = 'expired'") %}
        {% endfor %}
        {% do found.extend([dict(column, has_expired=expired | join(' or '))] if expired else []) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro experiments_to_build() %}
    {% set fingerprints = ref('int_liftmart__fingerprints') %}
    {% set reused = [] %}
    {% if execute and liftmart.previous('int_liftmart__fingerprints') %}
        {% do reused.extend(run_query('select experiment_id from ' ~ fingerprints ~ ' where is_reused').columns[0].values()) %}
    {% endif %}
    {{ return(dict(liftmart.setting('experiments', {}).items() | rejectattr('0', 'in', reused))) }}
{% endmacro %}


{# One experiment's rows of experiment_profiles, whether or not this run rebuilt them. #}
{% macro profiles_of(experiment, variant=none) %}
    {% set built = ref('experiment_profiles') %}
    {% set relation = built if experiment in liftmart.experiments_to_build() else liftmart.previous('experiment_profiles') or built %}
    {{ return(
        '(select * from ' ~ relation ~ ' where experiment_id = ' ~ liftmart.literal(experiment)
        ~ (' and variant = ' ~ liftmart.literal(variant) if variant else '') ~ ')'
    ) }}
{% endmacro %}


{# Logs that have only gained files since the last run, which are listed under `new_files`. #}
{% macro appended_logs() %}
    {% set names = [] %}
    {% for name, log in liftmart.setting('logs', {}).items() if 'new_files' in log %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{# What the last run found in the older files of those logs, to add to a query of the new ones. #}
{% macro union_earlier_rows(model) %}
    {% if liftmart.appended_logs() %}
        union all
        select * from {{ liftmart.previous(model) }} as earlier
        where log_name in ({{ liftmart.literals(liftmart.appended_logs()) }})
    {% endif %}
{% endmacro %}


{# With no var of its own, a project that installs liftmart would build the example over real results. #}
{% macro protect_results() %}
    {% if execute and liftmart.setting('example') and project_name != 'liftmart'
        and adapter.get_relation(this.database, this.schema, 'liftmart_format') %}
        {% do exceptions.raise_compiler_error(
            'This would replace the marts of `liftmart run` with the example. Add --exclude package:liftmart.'
        ) %}
    {% endif %}
{% endmacro %}
