{{ config(liftmart.storage('step')) }}

{% set tallies = liftmart.tallies() %}

with tallies as (
    {% set rows = [] %}
    {% for tally in tallies %}
        {% do rows.append([loop.index, tally.input, tally.selector]) %}
    {% endfor %}
    {{ liftmart.select_rows({'tally': 'integer', 'input_name': 'text', 'selector': 'text'}, rows) }}
),

-- The columns that int_liftmart__log_counts has for each input, as rows.
counts as (
    select
        tallies.input_name,
        tallies.selector,
        counts.is_visible,
        cast(counts.occurred_hour as date) as occurred_on,
        case tallies.tally
            {% for tally in tallies %}
                when {{ loop.index }} then counts.{{ tally.name }}
            {% endfor %}
            when 0 then 0
        end as n_events,
        case tallies.tally
            {% for tally in tallies %}
                when {{ loop.index }} then counts.digest_{{ tally.input }}
            {% endfor %}
            when 0 then 0
        end as digest
    from {{ ref('int_liftmart__log_counts') }} as counts
    cross join tallies
)

select
    input_name,
    selector,
    is_visible,
    occurred_on,
    sum(n_events) as n_events,
    sum(digest) as digest
from counts
group by input_name, selector, is_visible, occurred_on
