{{ config(materialized='table') }}
select id, credit {% if var('break_customers', false) %} / 0 as credit {% endif %} from raw.customers
