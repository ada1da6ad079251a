{{ config(tags='liftmart_observational') }}

{% set arrays = {'outcomes': 'number', 'numbers': 'number', 'labels': 'text'} %}

{{ liftmart.no_rows({
    'study': 'text',
    'side': 'text',
    'kinds': 'text',
    'unit_id': 'text',
    'treatment': 'text',
    'cluster_id': 'text',
    'stratum': 'text',
    'phase': 'integer',
    'outcomes': ['number'],
    'numbers': ['number'],
    'labels': ['text'],
}) }}

{% for side in liftmart.observational_sides() %}
    {% set unit_id = liftmart.required_text(side.source, side.id) if side.id else liftmart.row_count_so_far() %}
    union all
    select
        {{ liftmart.literal(side.study) }} as study,
        {{ liftmart.literal(side.side) }} as side,
        {{ liftmart.literal(side.kinds) }} as kinds,
        unit_id,
        treatment,
        cluster_id,
        stratum,
        phase,
        {% for array, kind in arrays.items() %}
            {% set cells = [] %}
            {% for sql in side[array] %}
                {% do cells.append(array ~ '_' ~ loop.index) %}
            {% endfor %}
            {{ liftmart.array_of(cells or [liftmart.cast('null', kind)], kind) }} as {{ array }}{{ ',' if not loop.last }}
        {% endfor %}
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
            {{ liftmart.cast(side.get('stratum') or "''", 'text') }} as stratum,
            {{ liftmart.cast(side.get('phase') or '0', 'integer') }} as phase,
            {{ liftmart.cast(unit_id, 'text') }} as unit_id
        from {{ side.source.relation }} as raw
    ) as typed
{% endfor %}
