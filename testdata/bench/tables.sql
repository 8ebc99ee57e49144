-- Runs on PostgreSQL and DuckDB. $orders and $customers are the numbers of rows.
drop table if exists orders;
drop table if exists customers;
create table customers (customer_id bigint, email text, country text);
create table orders (order_id bigint, order_ref text, store_id int, receipt_no int, customer_id bigint, status text, currency text,
  amount numeric(12,2), discount numeric(12,2), quantity int, ordered_at timestamptz, shipped_at timestamptz);

insert into customers
select i, 'user' || i || '@example.com', (array['DE','US','FR','GB'])[1 + i % 4]
from generate_series(1, $customers) g (i);

insert into orders
select i, 'R' || substr(md5(i::text), 1, 16), i % 500, (i - i % 500) / 500, 1 + (i * 7919) % $customers,
  (array['placed','shipped','returned','cancelled'])[1 + i % 4], (array['EUR','USD'])[1 + i % 2],
  5 + i % 995, i % 5, 1 + i % 20, now() - i * interval '10 s', now() - i * interval '10 s' + interval '1 s'
from generate_series(1::bigint, $orders) g (i)
order by $order;
