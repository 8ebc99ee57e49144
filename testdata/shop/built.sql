-- What dbt build leaves in PostgreSQL after raw.sql, with the constraints that dbt declares.
create schema analytics;
create schema analytics_marts;
create schema analytics_finance;

create view analytics.stg_orders as
select id as order_id, customer_id, status, amount, country_code, ordered_at from raw.orders_v3;

create table analytics_marts.customers (
  customer_id bigint not null primary key, email text unique, full_name text, country_code text references raw.countries (code));
insert into analytics_marts.customers select id, email, full_name, country_code from raw.customers;

create table analytics_marts.customers_v2 (
  customer_id bigint not null primary key, email text unique, country_code text references raw.countries (code),
  "LoyaltyTier" varchar(10) not null check ("LoyaltyTier" in ('bronze', 'silver', 'gold')));
insert into analytics_marts.customers_v2 select id, email, country_code, tier from raw.customers;

create table analytics_marts.fct_orders (
  order_id bigint not null primary key, customer_id bigint references analytics_marts.customers_v2 (customer_id), status text,
  amount numeric(12,2) check (amount >= 0) default 0, country_code text references raw.countries (code), ordered_at timestamp,
  constraint returns_have_value check (status <> 'returned' or amount > 0), unique (customer_id, ordered_at));
insert into analytics_marts.fct_orders select * from analytics.stg_orders;

create table analytics_marts.order_lines (
  order_id bigint, line_no int, sku text, quantity int, ordered_at timestamp,
  constraint order_lines_pk primary key (order_id, line_no),
  foreign key (order_id) references analytics_marts.fct_orders (order_id), check (quantity < 1000));
insert into analytics_marts.order_lines select order_id, 1, 'SKU-1', 1, ordered_at from analytics_marts.fct_orders;

create table analytics_marts.order_notes as select order_id, status as note from analytics_marts.fct_orders;

create table analytics_finance.line_refunds (
  order_id bigint, line_no int, customer_id bigint, refund numeric(12,2),
  constraint refunds_line_fk foreign key (order_id, line_no) references analytics_marts.order_lines (order_id, line_no),
  foreign key (customer_id) references analytics_marts.customers (customer_id));
insert into analytics_finance.line_refunds select order_id, 1, customer_id, amount from analytics_marts.fct_orders where status = 'returned';
