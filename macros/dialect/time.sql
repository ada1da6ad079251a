{# Every time in the models is a plain timestamp in UTC, so the connection's zone never matters. #}

{# `zone` is a source's own, where it has one. #}
{% macro local_to_utc(timestamp, zone=none) %}
    {{ return(liftmart.change_zone(timestamp, zone or liftmart.setting('timezone', 'UTC'), 'UTC')) }}
{% endmacro %}


{% macro utc_to_local(timestamp, zone=none) %}
    {{ return(liftmart.change_zone(timestamp, 'UTC', zone or liftmart.setting('timezone', 'UTC'))) }}
{% endmacro %}


{% macro local_date(timestamp, zone=none) %}
    {{ return(liftmart.cast(liftmart.utc_to_local(timestamp, zone), 'date')) }}
{% endmacro %}


{% macro local_day(timestamp, zone=none) %}
    {{ return(liftmart.cast(liftmart.local_date(timestamp, zone), 'timestamp')) }}
{% endmacro %}


{% macro seconds_between(earlier, later) %}
    {{ return('(' ~ liftmart.cast(liftmart.to_epoch(later) ~ ' - ' ~ liftmart.to_epoch(earlier), 'number') ~ ' / 1e6)') }}
{% endmacro %}


{% macro seconds_since_1970(timestamp) %}
    {{ return(liftmart.seconds_between(liftmart.cast("'1970-01-01'", 'timestamp'), timestamp)) }}
{% endmacro %}


{# A time that the clocks show twice is taken as the later one. #}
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


{% macro add_seconds(timestamp, seconds) %}
    {{ return(timestamp if seconds == 0 else adapter.dispatch('add_seconds', 'liftmart')(timestamp, seconds)) }}
{% endmacro %}

{% macro default__add_seconds(timestamp, seconds) %}
    {{ return('(' ~ timestamp ~ " + interval '1' second * (" ~ seconds ~ '))') }}
{% endmacro %}


{% macro start_of_hour(timestamp) %}
    {{ return(adapter.dispatch('start_of_hour', 'liftmart')(timestamp)) }}
{% endmacro %}

{% macro default__start_of_hour(timestamp) %}
    {{ return("date_trunc('hour', " ~ timestamp ~ ')') }}
{% endmacro %}


{# Microseconds since 1970. #}
{% macro to_epoch(timestamp) %}
    {{ return(adapter.dispatch('to_epoch', 'liftmart')(timestamp)) }}
{% endmacro %}


{% macro from_epoch(microseconds) %}
    {{ return(adapter.dispatch('from_epoch', 'liftmart')(liftmart.cast(microseconds, 'integer'))) }}
{% endmacro %}


{# Text that ends in Z, UTC or an offset, as UTC. #}
{% macro offset_time(text) %}
    {{ return(adapter.dispatch('offset_time', 'liftmart')(text)) }}
{% endmacro %}

{% macro default__offset_time(text) %}
    {% set clock = liftmart.without(text, ' ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)$') %}
    {% set zone = liftmart.without('substr(' ~ text ~ ', length(' ~ clock ~ ') + 1)', '[^0-9+-]') %}
    {% set hhmm = liftmart.cast('rpad(' ~ zone ~ ", 5, '0')", 'integer') %}
    {% set minutes = liftmart.cast('(' ~ hhmm ~ ' * 3 + mod(' ~ hhmm ~ ', 100) * 2) / 5', 'integer') %}
    {{ return(liftmart.add_seconds(liftmart.try_cast(clock, 'timestamp'), '-60 * ' ~ minutes)) }}
{% endmacro %}


{# NULL where the text does not fit the strftime format. With %z the result is in UTC. #}
{% macro parse_time(text, format) %}
    {{ return(adapter.dispatch('parse_time', 'liftmart')(text, format)) }}
{% endmacro %}


{# A strftime format in a warehouse's own codes. `quote` surrounds plain letters. #}
{% macro translated_format(format, codes, quote) %}
    {% set parts = [] %}
    {% for token in modules.re.findall('%-?.|[A-Za-z]+|.', format) %}
        {% if token[0] == '%' and token[-1] not in codes %}
            {% do liftmart.refuse('', 'time_format has ' ~ token ~ ', and this warehouse reads only %' ~ codes | join(', %') ~ '.') %}
        {% endif %}
        {% do parts.append(codes[token[-1]] if token[0] == '%' else quote ~ token ~ quote if token.isalpha() else token) %}
    {% endfor %}
    {{ return(parts | join) }}
{% endmacro %}
