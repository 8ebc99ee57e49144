-- The shop as it was $hours hours ago, at $then.
CREATE OR REPLACE TABLE marts.orders (order_id BIGINT NOT NULL, customer_id BIGINT, amount DECIMAL(12, 2), ordered_at TIMESTAMP);
-- Orders load every four hours, and the last load was just now.
INSERT INTO marts.orders FROM today.orders WHERE ordered_at <= $then - to_hours($hours % 4);
-- The customer was deleted six hours ago.
UPDATE marts.orders SET customer_id = 1 WHERE customer_id = 9999 AND $hours > 6;
-- Two days ago, refunds were loaded as orders for a morning.
UPDATE marts.orders SET amount = -amount WHERE $hours BETWEEN 40 AND 46 AND order_id % 2500 < (48 - $hours) / 2;

CREATE OR REPLACE TABLE raw.payments AS FROM today.payments WHERE loaded_at <= $then OR $hours <= 24;

-- A new carrier came before the contract knew of it.
CREATE OR REPLACE TABLE marts.shipments AS
SELECT DISTINCT order_id, CASE WHEN $hours BETWEEN 26 AND 34 AND order_id % 997 = 0 THEN 'drone' WHEN order_id % 3 = 0 THEN 'courier' ELSE 'post' END AS carrier, ordered_at AS shipped_at
FROM today.orders WHERE ordered_at <= $then - to_hours(1 + (72 - $hours) % 12);
