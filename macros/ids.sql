{# What is left of an id without what exports do to it: letter case, dashes, braces, leading zeros and a float's .0. #}
{% macro loose_id(id) -%}
    case
        when {{ id }} like '0%' or {{ id }} like '%.0%' or {{ id }} like {{ "'{" ~ "%'" }}
            then {{ liftmart.without('lower(' ~ id ~ ')', '^0+|[.]0+$|[{}-]') }}
        else replace(lower({{ id }}), '-', '')
    end
{%- endmacro %}


{# 1 for an id that a spreadsheet may have cut to 15 digits, or written as 1.23E+17. #}
{% macro is_rounded(id) -%}
    case
        when not ({{ id }} like '%+%' or {{ id }} like '%.%' or (length({{ id }}) > 15 and {{ id }} like '%0')) then 0
        when {{ liftmart.matches(id, '[0-9]{15}0+|[0-9]([.][0-9]+)?[eE][+]?[0-9]+') }} then 1
        else 0
    end
{%- endmacro %}


{# What ids from one system share: a prefix such as anon-, dashes, and being long or short. #}
{% macro id_shape(id) -%}
    case
        when {{ liftmart.matches(id, '[A-Za-z]{1,7}([-_:].*|[0-9]{1,12})') }} then {{ liftmart.without('lower(' ~ id ~ ')', '[^a-z].*') }}
        else ''
    end
    || case when {{ id }} like '%-%' then '-' else '' end
    || case when length({{ id }}) > 21 then ' long' else '' end
{%- endmacro %}
