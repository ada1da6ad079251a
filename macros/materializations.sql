{#
    A run on DuckDB works in a private copy, so it needs none of the renames and backups that take
    most of a small model's time. A large model is built for some profiles, or some experiments, at a time.
#}
{% materialization liftmart_unshared, adapter='duckdb' %}
    {% set meta = config.get('meta') %}
    {% set relation = this.incorporate(type='view' if meta.is_view else 'table') %}
    {% set n_batches = liftmart.setting('n_batches', {}).get(meta.batched_by, 1) %}
    {% for batch in range(n_batches) %}
        {% call statement('main', auto_begin=meta.batched_by is not none) %}
            {% if meta.batched_by %}
            set variable liftmart_buckets = [{{ 16384 * batch // n_batches }}, {{ 16384 * (batch + 1) // n_batches - 1 }}];
            {% endif %}
            {{ 'create or replace ' ~ relation.type ~ ' ' ~ this ~ ' as' if loop.first else 'insert into ' ~ this }} (
                {{ compiled_code }}
            );
            {{ 'reset variable liftmart_buckets;' if meta.batched_by and loop.last }}
        {% endcall %}
    {% endfor %}
    {% if meta.kind == 'mart' %}
        {% do persist_docs(relation, model) %}
        {{ run_hooks(post_hooks) }}
    {% endif %}
    {% do adapter.commit() if meta.batched_by or meta.kind == 'mart' %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}


{# On a server each statement may cost a second, so a model is one. Python describes what it publishes. #}
{% materialization liftmart_unshared, default %}
    {% call statement('main', auto_begin=false) %}
        {{ adapter.dispatch('replace_table', 'liftmart')(this, compiled_code) }}
    {% endcall %}
    {{ return({'relations': []}) }}
{% endmaterialization %}


{% macro default__replace_table(relation, query) -%}
    create or replace table {{ relation }} as (
        {{ query }}
    )
{%- endmacro %}
