-- The warehouse as it stood when the stores were dumped. Only payments and products pass.
CREATE TABLE customers AS SELECT i AS id, NULLIF('c' || i, 'c7') AS name FROM generate_series(1, 20) g (i);
CREATE TABLE orders AS SELECT i AS id, i % 21 + 1 AS customer_id, i - 3 AS amount FROM generate_series(1, 1200) g (i);
CREATE TABLE payments AS SELECT i AS id FROM generate_series(1, 30) g (i);
CREATE TABLE products AS SELECT i AS id, now() AS loaded_at FROM generate_series(1, 10) g (i);
CREATE TABLE events AS SELECT i / 2 AS id FROM generate_series(1, 10) g (i);
CREATE TABLE shipments AS SELECT i / 2 AS id FROM generate_series(1, 10) g (i);
