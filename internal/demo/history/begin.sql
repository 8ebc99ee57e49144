-- Keeps the shop as it is today, so that step.sql can show it as it was.
CREATE SCHEMA today;
CREATE TABLE today.orders AS FROM marts.orders;
CREATE TABLE today.payments AS FROM raw.payments;

CREATE TABLE marts.products (sku TEXT PRIMARY KEY, price DECIMAL(8, 2) NOT NULL);
INSERT INTO marts.products SELECT 'SKU-' || i, 3 + i % 40 FROM range(0, 120) r (i);
CREATE TABLE marts.stores AS SELECT i AS store_id FROM range(1, 15) r (i);
CREATE VIEW marts.order_lines AS SELECT DISTINCT order_id, 'SKU-' || (order_id % 120) AS sku FROM marts.orders;
CREATE VIEW marts.daily_revenue AS SELECT ordered_at::DATE AS day, sum(amount) AS revenue FROM marts.orders GROUP BY ALL;
