{{ config(liftmart.storage('table')) }}

{% set ledger = liftmart.open_source(liftmart.setting('ledger'), 'ledger') %}
{% set experiments = liftmart.setting('experiments', {}) | list %}
{% set needs_ids = liftmart.setting('logs') or liftmart.setting('profiles') or liftmart.has_switchbacks() %}

{% set experiment_id = liftmart.key_column(ledger, 'experiment_id', required=experiments | length > 1) %}
{% set profile_id = liftmart.key_column(ledger, 'profile_id', required=needs_ids) %}
{% set variant = liftmart.key_column(ledger, 'variant', required=true) %}
{% set assigned_at = liftmart.key_column(ledger, 'assigned_at') %}
{% set attributes = liftmart.attribute_columns(ledger, [experiment_id, profile_id, variant, assigned_at]) %}
{% set experiment = liftmart.read_text(experiment_id) if experiment_id else liftmart.literal(experiments | first) %}

select
    {{ experiment }} as experiment_id,
    {{ liftmart.read_text(profile_id) if profile_id else liftmart.cast(liftmart.row_count_so_far(), 'text') }}
        as profile_id,
    {{ liftmart.read_text(variant) }} as variant,
    {{ liftmart.read_time(ledger, assigned_at) }} as assigned_at,
    {{ liftmart.select_attributes(ledger, attributes) }}
    {% if liftmart.has_switchbacks() %}
        case when {{ experiment }} in ({{ liftmart.literals(liftmart.switchbacks()) }}) then {{ liftmart.read_text(profile_id) }} end
            as {{ liftmart.quoted('switchback_place') }},
    {% endif %}
    {{ 'true' if assigned_at else 'false' }} as liftmart_has_times,
    {{ liftmart.row_order() }} as liftmart_row
from {{ ledger.relation }} as raw
