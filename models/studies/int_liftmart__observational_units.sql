{{ config(liftmart.storage('table', tags='liftmart_observational')) }}

{% set arrays = {'outcomes': 'number', 'numbers': 'number', 'labels': 'text'} %}

{% for side in liftmart.observational_sides() %}
    {{ 'union all' if not loop.first }}
    select
        {{ liftmart.literal(side.study) }} as study,
        {{ liftmart.literal(side.side) }} as side,
        {{ liftmart.literal(side.kinds) }} as kinds,
        {% for array, kind in arrays.items() %}
            {% set cells = [] %}
            {% for sql in side[array] %}
                {% do cells.append(array ~ '_' ~ loop.index) %}
            {% endfor %}
            {{ liftmart.array_of(cells or [liftmart.cast('null', kind)], kind) }} as {{ array }},
        {% endfor %}
        unit_id,
        treatment,
        cluster_id,
        stratum,
        phase
    from (
        -- Rows that repeat an id, and agree, count once.
        select {{ 'distinct' if side.id }}
            {% for array in arrays %}
                {% for sql in side[array] %}
                    {{ sql }} as {{ array }}_{{ loop.index }},
                {% endfor %}
            {% endfor %}
            {{ liftmart.cast(side.get('treatment') or 'null', 'text') }} as treatment,
            {{ liftmart.cast(side.get('cluster') or 'null', 'text') }} as cluster_id,
            {{ 'liftmart_stratum' if side.is_designed else "''" }} as stratum,
            cast({{ 'liftmart_phase' if side.is_designed else 0 }} as bigint) as phase,
            {{ liftmart.cast(liftmart.required_text(side.source, side.id) if side.id else liftmart.row_count_so_far(), 'text') }} as unit_id
        from {{ side.source.relation }} as raw
        {% if side.is_designed %}
            inner join (
                select experiment_id, profile_id, liftmart_stratum, liftmart_phase from {{ ref('int_liftmart__cohort') }}
            ) as layouts using (experiment_id, profile_id)
        {% endif %}
        where (
            select case when count(*) > {{ side.limit }} then {{ liftmart.raise_error(liftmart.literal(side.too_many), 'text') }} end
            from {{ side.source.relation }} as given
        ) is null
    ) as typed
{% else %}
    {{ liftmart.select_rows({'study': 'text'}) }}
{% endfor %}
