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
        {% set complaint = liftmart.literal('Unreadable input: experiments.' ~ name ~ ' is randomised by ' ~ experiment.cluster ~ ', and the profile ')
            ~ " || coalesce(profile_id, '') || ' has none. Fill it in, or leave such profiles out with where.'" %}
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


{# Joins the version of a profile's attributes that stood at assignment. #}
{% macro describes(profiles, assignments) -%}
    {{ assignments }}.profile_id = {{ profiles }}.profile_id
    and coalesce({{ assignments }}.assigned_at >= {{ profiles }}.liftmart_valid_from, true)
    and coalesce({{ assignments }}.assigned_at < {{ profiles }}.liftmart_valid_until, true)
{%- endmacro %}
