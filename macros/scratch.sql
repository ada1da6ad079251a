{#
    For working models in a run on DuckDB. Nobody else can see them, so they need none of the
    renames and backups that take most of a small model's time.
#}
{% materialization liftmart_scratch_table, adapter='duckdb' %}
    {{ return(liftmart.create_at_once('table', compiled_code)) }}
{% endmaterialization %}


{% materialization liftmart_scratch_view, adapter='duckdb' %}
    {{ return(liftmart.create_at_once('view', compiled_code)) }}
{% endmaterialization %}


{% macro create_at_once(kind, query) %}
    {% call statement('main', auto_begin=false) %}
        create or replace {{ kind }} {{ this }} as (
            {{ query }}
        )
    {% endcall %}
    {{ return({'relations': [this.incorporate(type=kind)]}) }}
{% endmacro %}
