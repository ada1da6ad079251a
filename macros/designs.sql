{# Each experiment's design, as one expression over the rows of all experiments. #}

{% macro by_experiment(expressions, otherwise) -%}
    {%- if not expressions -%}
        {{ otherwise }}
    {%- else -%}
        case experiment_id
            {% for name, sql in expressions.items() %}when {{ liftmart.literal(name) }} then {{ sql }} {% endfor %}
            else {{ otherwise }}
        end
    {%- endif -%}
{%- endmacro %}


{% macro cluster_of(attributes) %}
    {% set clusters = {} %}
    {% for name, experiment in liftmart.setting('experiments', {}).items() if experiment.get('cluster') %}
        {% set complaint = liftmart.literal('Unreadable input: experiments.' ~ name ~ ' is randomised by ' ~ experiment.cluster ~ ', and the profile "')
            ~ " || coalesce(profile_id, '') || '\" has none. Fill it in, or leave such profiles out with where.'" %}
        {% do clusters.update({name: 'coalesce(' ~ liftmart.label(attributes, experiment.cluster)
            ~ ", case when liftmart_status = 'analysed' then " ~ liftmart.raise_error(complaint, 'text') ~ ' end)'}) %}
    {% endfor %}
    {{ return(liftmart.by_experiment(clusters, liftmart.cast('null', 'text'))) }}
{% endmacro %}


{% macro stratum_of(attributes) %}
    {% set strata = {} %}
    {% for name, experiment in liftmart.setting('experiments', {}).items() if experiment.get('strata') %}
        {% set labels = [] %}
        {% for column in experiment.strata %}
            {% do labels.append('coalesce(' ~ liftmart.label(attributes, column) ~ ", '(unknown)')") %}
        {% endfor %}
        {% do strata.update({name: labels | join(" || ' / ' || ")}) %}
    {% endfor %}
    {{ return(liftmart.by_experiment(strata, "''")) }}
{% endmacro %}


{# Phases count from 1. An experiment that has none is all in phase 0. #}
{% macro phase_of(assigned_at) %}
    {% set phases = {} %}
    {% for name, experiment in liftmart.setting('experiments', {}).items() if experiment.get('phases') %}
        {% set begun = ['1'] %}
        {% for phase in experiment.phases[1:] %}
            {% do begun.append('case when ' ~ assigned_at ~ ' >= ' ~ liftmart.stated_time(phase.from) ~ ' then 1 else 0 end') %}
        {% endfor %}
        {% do phases.update({name: begun | join(' + ')}) %}
    {% endfor %}
    {{ return(liftmart.by_experiment(phases, '0')) }}
{% endmacro %}


{# The experiments that adjust or split by an attribute. Those that measure it want its later value. #}
{% macro experiments_adjusted_by(attribute) %}
    {% set metrics, found = liftmart.column_metrics(), [] %}
    {% set pasts = metrics | selectattr('pre_column') | map(attribute='pre_column') | list %}
    {% for name, experiment in liftmart.setting('experiments', {}).items()
        if attribute | lower in (pasts + experiment.get('covariates', []) + experiment.get('segments', [])) | map('lower')
        and attribute | lower not in metrics | map(attribute='column') | map('lower') %}
        {% do found.append(name) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{#
    Joins the version of a profile's attributes that stood at a time. A version that has only a date
    may have come later that day, so a time of day looks at the evening before.
#}
{% macro describes(profiles, assignments, time='assigned_at') -%}
    {%- set time = assignments ~ '.' ~ time -%}
    {%- set zone = liftmart.setting('profiles').get('timezone') -%}
    {%- set midnight = liftmart.local_to_utc(liftmart.local_day(time, zone), zone) -%}
    {%- set moment -%}
        case
            when not {{ profiles }}.liftmart_is_by_day then {{ time }}
            when {{ time }} > {{ midnight }} then {{ liftmart.add_seconds(midnight, -1) }}
            else {{ time }}
        end
    {%- endset -%}
    {{ assignments }}.profile_id = {{ profiles }}.profile_id
    and coalesce({{ moment }} >= {{ profiles }}.liftmart_valid_from, true)
    and coalesce({{ moment }} < {{ profiles }}.liftmart_valid_until, true)
{%- endmacro %}
