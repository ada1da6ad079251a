{#
    A model's config, with any further settings. `kind` is one of:

    table, view   a working relation. In a run on DuckDB it is in memory, and never reaches the file
    source_view   a view that reads the user's relations, and so stays in their database
    state         a table that the next run reads
    mart          a table that users read

    A run builds state and marts under another name, and puts them in place when it publishes.
#}
{% macro storage(kind, batched_by=none) %}
    {% set is_run, is_view = liftmart.setting('is_run'), kind.endswith('view') %}
    {% set options = {'materialized': 'view' if is_view else 'table', 'meta': {'is_view': is_view, 'batched_by': batched_by}} %}
    {% if kind == 'mart' %}
        {% do options.update(
            access='public', persist_docs={'relation': true, 'columns': true}, pre_hook='{{ liftmart.protect_results() }}'
        ) %}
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
    {% if config.get('access') == 'public' %}
        {% do persist_docs(relation, model) %}
        {{ run_hooks(post_hooks) }}
    {% endif %}
    {% do adapter.commit() if meta.batched_by or config.get('access') == 'public' %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}


{# With no var of its own, a project that installs liftmart would build the example over real results. #}
{% macro protect_results() %}
    {% if execute and liftmart.setting('example') and project_name != 'liftmart'
        and adapter.get_relation(this.database, this.schema, 'liftmart_format') %}
        {% do exceptions.raise_compiler_error(
            'This would replace the marts of `liftmart run` with the example. Add --exclude package:liftmart.'
        ) %}
    {% endif %}
{% endmacro %}
