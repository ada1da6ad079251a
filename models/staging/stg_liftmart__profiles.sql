{% if liftmart.setting('profiles') %}

    {% set profiles = liftmart.open_source(liftmart.setting('profiles'), 'profiles') %}
    {% set profile_id = liftmart.key_column(profiles, 'profile_id', required=true) %}
    {% set valid_from = liftmart.key_column(profiles, 'valid_from') %}

    with versions as (
        select distinct
            {{ liftmart.read_text(profile_id) }} as profile_id,
            {{ liftmart.select_attributes(profiles, [profile_id, valid_from]) }}
            {{ 'true' if valid_from else 'false' }} as liftmart_has_times,
            {% if valid_from and not profiles.get('predates_assignment') %}
                min({{ liftmart.one_if(liftmart.is_written_as_date(profiles, valid_from)) }}) over () = 1
            {% else %}
                false
            {% endif %}
                as liftmart_is_by_day,
            {{ liftmart.read_time(profiles, valid_from) }} as liftmart_valid_from
        from {{ profiles.relation }} as raw
    )

    select
        *,
        lead(liftmart_valid_from) over (
            partition by profile_id order by liftmart_valid_from
        ) as liftmart_valid_until
    from versions

{% else %}

    {{ liftmart.no_rows({
        'profile_id': 'text',
        'liftmart_has_times': 'boolean',
        'liftmart_is_by_day': 'boolean',
        'liftmart_valid_from': 'timestamp',
        'liftmart_valid_until': 'timestamp',
    }) }}

{% endif %}
