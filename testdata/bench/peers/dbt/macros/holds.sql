{% test holds(model, condition) %}
select 1 from {{ model }} where not ({{ condition }})
{% endtest %}

{% test unique_together(model, key) %}
select 1 from {{ model }} group by {{ key }} having count(*) > 1
{% endtest %}
