{#
    Whether plain dbt has liftmart as a package, and no var but the example's. It then builds nothing,
    and the marts' models only stand for the tables that `liftmart run` publishes.
#}
{% macro is_idle() %}
    {{ return(project_name != 'liftmart' and liftmart.setting('example', false)) }}
{% endmacro %}


{% materialization liftmart_published, default %}
    {% call noop_statement('main', 'left to liftmart run') %}{% endcall %}
    {{ return({'relations': []}) }}
{% endmaterialization %}


{# An idle mart's SQL. It is used only if the project forces a materialization on its packages. #}
{% macro published_rows() %}
    {% if is_incremental() %}
        {% do exceptions.raise_compiler_error("This would repeat a mart's rows. Give liftmart's models +materialized: liftmart_published.") %}
    {% endif %}
    {% set mart = adapter.get_relation(this.database, this.schema, model.name) if execute %}
    {{ 'select * from ' ~ mart if mart else liftmart.select_rows({'is_yet_to_be_published': 'boolean'}) }}
{% endmacro %}


{# dbt applies a package's naming macros to that package's nodes alone. #}
{% macro generate_database_name(custom_name, node) %}
    {{ return(target.get('database') if liftmart.is_idle() else liftmart.usual_name('database', custom_name, node)) }}
{% endmacro %}

{% macro generate_schema_name(custom_name, node) %}
    {{ return(target.schema if liftmart.is_idle() else liftmart.usual_name('schema', custom_name, node)) }}
{% endmacro %}

{% macro generate_alias_name(custom_name, node) %}
    {% if liftmart.is_idle() and node.resource_type == 'model' %}
        {# A forced materialization must not replace the mart that it reads. #}
        {{ return(node.name if node.config.materialized == 'liftmart_published' else 'liftmart_copy_of_' ~ node.name) }}
    {% endif %}
    {{ return(liftmart.usual_name('alias', custom_name, node)) }}
{% endmacro %}


{# By the project's own macro, or else by dbt's. #}
{% macro usual_name(part, custom_name, node) %}
    {% set name, own = 'generate_' ~ part ~ '_name', context.get(project_name, {}) if project_name != 'liftmart' else {} %}
    {{ return((own.get(name) or dbt[name])(custom_name, node)) }}
{% endmacro %}
