{{ config(liftmart.storage('table')) }}

{% set rows = [] %}
{% for name, experiment in liftmart.setting('experiments', {}).items() %}
    {%- for list in [
        'primary', 'secondary', 'guardrails', 'covariates', 'categories', 'segments', 'strata', 'also_measure', 'changed_inputs'
    ] %}
        {%- for entry in experiment.get(list, []) %}
            {%- do rows.append([name, list, loop.index, entry]) %}
        {%- endfor %}
    {%- endfor %}
    {%- for entry in liftmart.followed_by(experiment) %}
        {%- do rows.append([name, 'by_day', loop.index, entry]) %}
    {%- endfor %}
    {%- for phase in experiment.get('phases', []) %}
        {%- do rows.append([name, 'phases', loop.index, liftmart.stated_time(phase.from)]) %}
    {%- endfor %}
    {#- The place of an allocation's variants is their phase, which is 0 where there are no phases. #}
    {%- for stated in [experiment] + experiment.get('phases', []) %}
        {%- set phase = loop.index0 %}
        {%- for variant, weight in (stated.allocation if stated.get('allocation') is mapping else {}).items() if weight %}
            {%- do rows.append([name, 'allocation', phase, variant | string]) %}
        {%- endfor %}
    {%- endfor %}
{%- endfor %}
{% for kind in ['selection_bias', 'observational'] %}
    {%- for study in liftmart.setting(kind, {}).values() %}
        {%- for side in [study.sample, study.population, study.data] if side and side.experiment %}
            {%- for list in ['outcomes', 'placebos', 'covariates', 'auxiliaries'] %}
                {%- for entry in study.get(list, []) + [study.treatment] if entry %}
                    {%- do rows.append([side.experiment, 'also_measure', 0, entry]) %}
                {%- endfor %}
            {%- endfor %}
        {%- endfor %}
    {%- endfor %}
{%- endfor %}

{{ liftmart.select_rows({'experiment_id': 'text', 'list_name': 'text', 'place': 'integer', 'entry': 'text'}, rows) }}
