{# Work over many rows: hashing, finding repeats, counting and ranking. #}

{# A 64-bit integer that changes with any of the values. #}
{% macro hash_of(values) %}
    {{ return(adapter.dispatch('hash_of', 'liftmart')(values)) }}
{% endmacro %}

{% macro default__hash_of(values) %}
    {{ return('hash(' ~ values | join(', ') ~ ')') }}
{% endmacro %}


{# A fingerprint of a group of rows, in any order. Those of two groups add up to that of both. #}
{% macro digest_of(values, condition=none) %}
    {% set hash = 'case when ' ~ condition ~ ' then ' ~ liftmart.hash_of(values) ~ ' end' if condition else liftmart.hash_of(values) %}
    {{ return(liftmart.cast(adapter.dispatch('wide_sum', 'liftmart')(hash), 'digest')) }}
{% endmacro %}

{% macro default__wide_sum(integer) %}
    {{ return('sum(' ~ liftmart.cast(integer, 'digest') ~ ')') }}
{% endmacro %}


{# The values of the column `key` that a query has more than once. #}
{% macro repeated_keys(query, key) %}
    {{ return(adapter.dispatch('repeated_keys', 'liftmart')(query, key)) }}
{% endmacro %}

{% macro default__repeated_keys(query, key) -%}
    select {{ key }} from ({{ query }}) as keyed group by {{ key }} having count(*) > 1
{%- endmacro %}


{# On DuckDB, ids fall into buckets, and a large model is built for one batch of buckets at a time. #}
{% macro bucket_of(id) %}
    {{ return(adapter.dispatch('bucket_of', 'liftmart')(id)) }}
{% endmacro %}

{% macro default__bucket_of(id) %}
    {{ return('0') }}
{% endmacro %}

{% macro is_in_batch(bucket) %}
    {{ return(adapter.dispatch('is_in_batch', 'liftmart')(bucket)) }}
{% endmacro %}

{% macro default__is_in_batch(bucket) %}
    {{ return('true') }}
{% endmacro %}


{# Numbers that differ from row to row, and rise in the order that rows are stored. #}
{% macro row_order() %}
    {{ return(adapter.dispatch('row_order', 'liftmart')()) }}
{% endmacro %}

{% macro default__row_order() %}
    {{ return('row_number() over ()') }}
{% endmacro %}


{% macro row_count_so_far() %}
    {{ return(adapter.dispatch('row_count_so_far', 'liftmart')()) }}
{% endmacro %}

{% macro default__row_count_so_far() %}
    {{ return(liftmart.row_order()) }}
{% endmacro %}


{% macro count_distinct(value) %}
    {{ return(adapter.dispatch('count_distinct', 'liftmart')(value)) }}
{% endmacro %}

{% macro default__count_distinct(value) %}
    {{ return('count(distinct ' ~ value ~ ')') }}
{% endmacro %}


{# The same for whole numbers from 0 to 62, which fit the bits of one integer. #}
{% macro count_distinct_small(value) %}
    {{ return(adapter.dispatch('count_distinct_small', 'liftmart')(value)) }}
{% endmacro %}

{% macro default__count_distinct_small(value) %}
    {{ return(liftmart.count_distinct(value)) }}
{% endmacro %}


{# One row per experiment. `columns` maps each name to a value and the quantile to take of it. #}
{% macro quantiles_by_experiment(relation, columns) %}
    {{ return(adapter.dispatch('quantiles_by_experiment', 'liftmart')(relation, columns)) }}
{% endmacro %}

{% macro default__quantiles_by_experiment(relation, columns) -%}
    select
        {% for name, (value, share) in columns.items() %}
        percentile_cont({{ share }}) within group (order by {{ value }}) as {{ name }},
        {% endfor %}
        experiment_id
    from {{ relation }}
    group by experiment_id
{%- endmacro %}


{# Ends a from clause, and begins a where clause that leaves out the rows that match in `relation`. #}
{% macro where_not_in(relation, alias, column) %}
    {{ return(adapter.dispatch('where_not_in', 'liftmart')(relation, alias, column)) }}
{% endmacro %}

{# On BigQuery, any other column of the relation would hide an alias of its name. #}
{% macro default__where_not_in(relation, alias, column) -%}
    where not exists (
        select 1 from (select {{ column }} from {{ relation }}) as matched where matched.{{ column }} = {{ alias }}.{{ column }}
    )
{%- endmacro %}


{% macro bit_or(integer) %}
    {{ return(adapter.dispatch('bit_or', 'liftmart')(integer)) }}
{% endmacro %}

{% macro default__bit_or(integer) %}
    {{ return('bit_or(' ~ integer ~ ')') }}
{% endmacro %}
