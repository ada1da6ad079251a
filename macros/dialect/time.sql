{# Every time in the models is a plain timestamp in UTC, so the connection's zone never matters. #}

{% macro local_to_utc(timestamp) %}
    {{ return(liftmart.change_zone(timestamp, liftmart.setting('timezone', 'UTC'), 'UTC')) }}
{% endmacro %}


{% macro utc_to_local(timestamp) %}
    {{ return(liftmart.change_zone(timestamp, 'UTC', liftmart.setting('timezone', 'UTC'))) }}
{% endmacro %}


{% macro local_day(timestamp) %}
    {{ return(liftmart.cast(dbt.date_trunc('day', liftmart.utc_to_local(timestamp)), 'timestamp')) }}
{% endmacro %}


{% macro change_zone(timestamp, old, new) %}
    {% if old == new %}
        {{ return(timestamp) }}
    {% endif %}
    {{ return(adapter.dispatch('change_zone', 'liftmart')(timestamp, liftmart.literal(old), liftmart.literal(new))) }}
{% endmacro %}

{% macro default__change_zone(timestamp, old, new) %}
    {{ return('timezone(' ~ new ~ ', timezone(' ~ old ~ ', ' ~ timestamp ~ '))') }}
{% endmacro %}


{% macro instant_to_utc(instant) %}
    {{ return(adapter.dispatch('instant_to_utc', 'liftmart')(instant)) }}
{% endmacro %}

{% macro duckdb__instant_to_utc(instant) %}
    {{ return('make_timestamp(epoch_us(try_cast(' ~ instant ~ ' as timestamptz)))') }}
{% endmacro %}


{% macro add_seconds(timestamp, seconds) %}
    {{ return(adapter.dispatch('add_seconds', 'liftmart')(timestamp, seconds)) }}
{% endmacro %}

{% macro duckdb__add_seconds(timestamp, seconds) %}
    {{ return('(' ~ timestamp ~ ' + to_microseconds(cast(' ~ seconds ~ ' as bigint) * 1000000))') }}
{% endmacro %}


{% macro seconds_between(earlier, later) %}
    {{ return(adapter.dispatch('seconds_between', 'liftmart')(earlier, later)) }}
{% endmacro %}

{% macro duckdb__seconds_between(earlier, later) %}
    {{ return('((epoch_us(' ~ later ~ ') - epoch_us(' ~ earlier ~ ')) / 1e6)') }}
{% endmacro %}


{% macro from_epoch(microseconds) %}
    {{ return(adapter.dispatch('from_epoch', 'liftmart')(microseconds)) }}
{% endmacro %}

{% macro duckdb__from_epoch(microseconds) %}
    {{ return('make_timestamp(cast(' ~ microseconds ~ ' as bigint))') }}
{% endmacro %}


{# NULL where the text does not fit the strftime format. #}
{% macro parse_time(text, format) %}
    {{ return(adapter.dispatch('parse_time', 'liftmart')(text, format)) }}
{% endmacro %}

{% macro duckdb__parse_time(text, format) %}
    {{ return('try_strptime(' ~ text ~ ', ' ~ liftmart.literal(format) ~ ')') }}
{% endmacro %}
