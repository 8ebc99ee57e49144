{{ config(materialized='table') }}

select
    id,
    state,
    total,
    {% if var('uses_coupons', false) %} coupon_code, coupon_value, {% endif %}
    region
from {{ source('store', 'order') }}
