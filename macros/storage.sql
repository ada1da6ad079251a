{#
    A model's config, with any further settings. `kind` is one of:

    table, view   a working relation. In a run on DuckDB it is in memory, and never reaches the file
    source_view   a view that reads the user's relations, and so stays in their database
    state         a table that the next run reads
    mart          a table that users read

    A run builds state and marts under another name, and puts them in place when it publishes. In a
    user's project it also undoes whatever that project's config and naming macros change of these settings.
#}
{% macro storage(kind, batched_by=none) %}
    {% if liftmart.is_idle() %}
        {# If the project makes every model incremental, each build would add the mart's rows to their copy again. #}
        {{ return({'enabled': kind == 'mart', 'materialized': 'liftmart_published', 'full_refresh': true}) }}
    {% endif %}
    {% set is_run, is_view = liftmart.setting('is_run'), kind.endswith('view') %}
    {% set options = {'materialized': 'view' if is_view else 'table', 'meta': {'kind': kind, 'is_view': is_view, 'batched_by': batched_by}} %}
    {% if kind == 'mart' %}
        {% do options.update(persist_docs={'relation': true, 'columns': true}) %}
    {% else %}
        {% do options.update(schema='liftmart') %}
    {% endif %}
    {% if is_run and kind in ['state', 'mart'] %}
        {% do options.update(alias='liftmart_next_' ~ model.name) %}
    {% endif %}
    {% if is_run and target.type == 'duckdb' %}
        {% do options.update(materialized='liftmart_unshared') %}
        {% do options.update({'database': 'liftmart_working'} if kind in ['table', 'view'] else {}) %}
    {% endif %}
    {{ return(dict(options, **kwargs)) }}
{% endmacro %}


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
