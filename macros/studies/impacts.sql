{# The value that is aggregated, and then any label that splits it into series. #}
{% macro inputs_of_impact(study) %}
    {{ return([liftmart.input_of(study)] + ([liftmart.input_of(dict(study, value=study.by), 'text')] if study.get('by') else [])) }}
{% endmacro %}


{# The series that a study names, as rows. #}
{% macro select_named_series(study) %}
    {{ return(liftmart.select_rows({'series_name': 'text'}, liftmart.series_of_impact(study) | batch(1) | list)) }}
{% endmacro %}


{% macro series_of_impact(study) %}
    {% set response = study.get('response') or study.log %}
    {% set treated = response if response is sequence and response is not string else [response] %}
    {{ return((treated + study.get('controls', [])) | map('string') | list) }}
{% endmacro %}


{# Whether the controls are all the other values of `by`. #}
{% macro finds_controls(study) %}
    {{ return(study.get('method', 'bsts') != 'bsts' and not study.get('controls')) }}
{% endmacro %}


{% macro is_hourly(study) %}
    {% set starts = study.starts | string %}
    {{ return(study.get('every') == 'hour' or (':' in starts and not modules.re.search('[ T]0?0:00', starts))) }}
{% endmacro %}


{% macro select_numbers(count, name) %}
    {{ return(liftmart.select_rows({name: 'integer'}, range(count) | batch(1) | list)) }}
{% endmacro %}


{# NULL for a label that the study leaves out. #}
{% macro series_name(study, label) -%}
    {%- if liftmart.finds_controls(study) -%}
    coalesce({{ label }}, '')
    {%- else -%}
    case when {{ label }} in ({{ liftmart.literals(liftmart.series_of_impact(study)) }}) then {{ label }} end
    {%- endif -%}
{%- endmacro %}


{# The series in `rows`, with their number. Past the limit, one is enough to tell the study so. #}
{% macro select_found_series(rows) -%}
    select series_name, n_series
    from (
        select
            series_name,
            count(nullif(series_name, '')) over () as n_series,
            max(series_name) over () as last_name
        from (select distinct series_name from {{ rows }}) as found
    ) as counted_series
    where n_series <= 500 or series_name = last_name
{%- endmacro %}


{# A study counts time in hours or days, of this many seconds. #}
{% macro time_unit(study) %}
    {{ return(3600 if liftmart.is_hourly(study) else 86400) }}
{% endmacro %}


{# Those hours or days since 1970, of a time on the local clock. #}
{% macro time_number(study, clock) %}
    {{ return(liftmart.cast('floor(' ~ liftmart.seconds_since_1970(clock) ~ ' / ' ~ liftmart.time_unit(study) ~ ')', 'integer')) }}
{% endmacro %}
