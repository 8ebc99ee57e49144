{% macro exceeds(value, limit) %}{{ value }} > {{ limit }}{% endmacro %}
