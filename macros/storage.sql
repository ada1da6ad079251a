{#
    A model's config, with any further settings. `kind` is one of:

    table, view   a working relation. In a run on DuckDB it is in memory, and never reaches the file
    step          a small table, or one that only Python reads
    source_view   a view that reads the user's relations, and so stays in their database
    state         a table that the next run reads
    mart          a table that users read

    A run builds state and marts under another name, and puts them in place when it publishes. In a
    user's project it also undoes whatever that project's config and naming macros change of these settings.
    Where each statement is slow, a run makes views and steps ephemeral. Postgres would plan that SQL badly.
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
        {% do options.update({'database': 'liftmart_working'} if kind in ['table', 'step', 'view'] else {}) %}
    {% elif is_run %}
        {% set is_inline = (is_view or kind == 'step') and target.type != 'postgres' %}
        {% do options.update(materialized='ephemeral' if is_inline else 'liftmart_unshared') %}
    {% endif %}
    {{ return(dict(options, **kwargs)) }}
{% endmacro %}


{% macro is_run_on_server() %}
    {{ return(liftmart.setting('is_run', false) and target.type != 'duckdb') }}
{% endmacro %}
