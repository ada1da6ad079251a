{# A clock that was never set, or a stand-in for "none", lies outside these years. #}
{% macro is_plausible(time) -%}
    ({{ time }} >= {{ liftmart.cast("'1971-01-01'", 'timestamp') }} and {{ time }} < {{ liftmart.cast("'2100-01-01'", 'timestamp') }})
{%- endmacro %}


{#
    For each `key` of a relation with the columns first_at, last_at and n_rows, the times between
    which its rows are believed. A stray is implausible, or among a few that lie a year from the rest.
#}
{% macro select_usual_times(relation, key) -%}
    select {{ key }}, min(first_at) as usual_from, max(last_at) as usual_until
    from (
        select {{ key }}, min(first_at) as first_at, max(last_at) as last_at,
            100 * sum(n_rows) > sum(sum(n_rows)) over (partition by {{ key }}) as is_large
        from (
            select spaced.*, sum(is_apart) over (partition by {{ key }} order by first_at) as island
            from (
                select
                    {{ key }}, first_at, last_at, n_rows,
                    case when lag(first_at) over (partition by {{ key }} order by first_at)
                        < {{ liftmart.add_seconds('first_at', -365 * 86400) }} then 1 else 0 end as is_apart
                from {{ relation }}
                where {{ liftmart.is_plausible('first_at') }}
            ) as spaced
        ) as numbered
        group by {{ key }}, island
    ) as islands
    where is_large
    group by {{ key }}
{%- endmacro %}


{# Those times beside the rows that lie outside them. #}
{% macro select_strays(relation, key) -%}
    {%- set is_stray = 'not coalesce(first_at between usual_from and usual_until, false)' -%}
    select
        {{ key }},
        usual_from,
        usual_until,
        {{ liftmart.cast('sum(n_rows)', 'integer') }} as n_dated,
        {{ liftmart.cast('sum(case when ' ~ is_stray ~ ' then n_rows else 0 end)', 'integer') }} as n_strays,
        {% for end, pick in [('first', 'min'), ('last', 'max')] %}
        {{ liftmart.cast(liftmart.local_date(pick ~ '(case when ' ~ is_stray ~ ' then first_at end)'), 'text') }}
            as {{ end }}_stray{{ ',' if not loop.last }}
        {% endfor %}
    from {{ relation }}
    left join ({{ liftmart.select_usual_times(relation, key) }}) as usual using ({{ key }})
    group by {{ key }}, usual_from, usual_until
{%- endmacro %}
