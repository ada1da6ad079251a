{{ config(liftmart.storage('table')) }}

{% set rows, analysed = [], liftmart.setting('experiments', {}) %}
{% for name, e in analysed.items() | list + liftmart.setting('other_experiments', {}).items() | list %}
    {%- set trigger = e.trigger and liftmart.input_of(e.trigger) %}
    {%- do rows.append([
        name, name in analysed, liftmart.stated_time(e.starts or (e.phases or [{}])[0].get('from')),
        liftmart.stated_time(e.ends), liftmart.stated_time(e.stopped), local_md5(e.where) if e.where else none,
        trigger and trigger.log, trigger and trigger.name,
        trigger and liftmart.stated_time(e.ends, liftmart.seconds(e.trigger.get('grace', '7d'))),
        'trigger' not in e.get('changed_inputs', []), (e.cluster or '') | lower, e.weight_by != 'cluster', e.exposure, e.digest, e.control,
        e.switchback and liftmart.seconds(e.switchback.period), e.switchback and liftmart.seconds(e.switchback.get('washout') or '0s'),
    ]) %}
{%- endfor %}

with stated as (
    {{ liftmart.select_rows({
        'experiment_id': 'text', 'is_analysed': 'boolean', 'starts_at': 'timestamp', 'ends_at': 'timestamp',
        'stopped_at': 'timestamp', 'where_key': 'text', 'trigger_log': 'text', 'trigger_input': 'text',
        'grace_until': 'timestamp', 'keeps_triggers': 'boolean', 'cluster_by': 'text', 'is_by_profile': 'boolean',
        'exposure': 'text', 'definition_digest': 'text', 'control': 'text', 'period_seconds': 'integer', 'washout_seconds': 'integer',
    }, rows) }}
)

-- A run that leaves experiments out still reads their assignments, to check for overlaps.
select
    experiment_id,
    is_analysed,
    starts_at,
    ends_at,
    stopped_at,
    where_key,
    trigger_log,
    trigger_input,
    keeps_triggers,
    exposure,
    definition_digest,
    control,
    period_seconds,
    washout_seconds,
    nullif(cluster_by, '') as cluster_by,
    cluster_by <> '' and is_by_profile as sums_clusters,
    -- Late triggers would keep changing a fixed experiment after its single look.
    case
        when trigger_log is null then null
        when grace_until < stopped_at then grace_until
        else coalesce(stopped_at, grace_until, {{ liftmart.timestamp_of('9999-01-01 00:00Z') }})
    end as triggers_until
from stated
