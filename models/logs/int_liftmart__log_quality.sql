with logs as (
    select * from {{ ref('stg_liftmart__logs') }}
),

row_counts as (
    select
        log_name,
        {% for count in ['n_rows', 'n_without_profile', 'n_without_event_id', 'n_without_value'] %}
            sum({{ count }}) as {{ count }},
        {% endfor %}
        sum(case when occurred_hour is null then n_rows else 0 end) as n_without_time,
        min(blank_column) as blank_column,
        ''
        {% for reader in liftmart.event_readers() %}
            || case
                when log_name = {{ liftmart.literal(reader.log) }} and sum(n_{{ reader.input }}) = 0
                    then {{ liftmart.literal(', ' ~ reader.name) }}
                else ''
            end
        {% endfor %}
            as unmatched_metrics
    from {{ ref('int_liftmart__log_counts') }}
    group by log_name
),

repeats as (
    select
        log_name,
        count(case when copy_number > 1 then 1 end) as n_repeats,
        count(distinct case when version_number > 1 then event_id end) as n_conflicts,
        min(case when version_number > 1 then event_id end) as conflict_example
    from {{ ref('int_liftmart__repeated_events') }}
    group by log_name
)

select
    logs.log_name,
    row_counts.blank_column,
    repeats.conflict_example,
    substr(coalesce(row_counts.unmatched_metrics, ''), 3) as unmatched_metrics,
    {% for count in ['n_rows', 'n_without_profile', 'n_without_time', 'n_without_event_id', 'n_without_value'] %}
        {{ liftmart.cast('coalesce(row_counts.' ~ count ~ ', 0)', 'integer') }} as {{ count }},
    {% endfor %}
    coalesce(repeats.n_repeats, 0) as n_repeats,
    coalesce(repeats.n_conflicts, 0) as n_conflicts
from logs
left join row_counts on logs.log_name = row_counts.log_name
left join repeats on logs.log_name = repeats.log_name
