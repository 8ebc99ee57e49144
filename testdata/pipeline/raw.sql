CREATE SCHEMA raw;
CREATE TABLE raw.customers AS SELECT id, 100 AS credit FROM generate_series(1, 3) id;
CREATE TABLE raw.orders AS
  SELECT id, id AS customer_id, 10 AS amount, now() - (id - 1) * interval '30 days' AS ordered_at
  FROM generate_series(1, 3) id;
