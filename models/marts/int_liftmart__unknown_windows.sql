{{ config(liftmart.storage('table', batched_by='profile')) }}

-- Each window has a column here. It is NULL where the window is complete, and else says that it is open, or why it is unknown.
select
    {% for window in liftmart.windows_of(liftmart.metric_columns()) %}
        max(case when window_name = '{{ window.name }}' then case when is_open then 'open' else reason end end) as {{ window.name }},
    {% endfor %}
    experiment_id,
    profile_id,
    {{ liftmart.bucket_of('profile_id') }} as liftmart_bucket
from {{ ref('profile_windows') }}
where reason is not null and {{ liftmart.is_in_batch(liftmart.bucket_of('profile_id')) }}
group by experiment_id, profile_id
