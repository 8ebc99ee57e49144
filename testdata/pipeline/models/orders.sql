{{ config(materialized='incremental', unique_key='id') }}
-- depends_on: {{ ref('customers') }}
select * from raw.orders
{% if is_incremental() %} where ordered_at > (select max(ordered_at) from {{ this }}) {% endif %}
