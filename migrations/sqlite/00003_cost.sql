-- +goose Up
-- What the contract cost in the run, and what reuse saved.
ALTER TABLE outcomes ADD COLUMN query_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE outcomes ADD COLUMN bytes_billed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outcomes ADD COLUMN saved_seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE outcomes ADD COLUMN saved_bytes INTEGER NOT NULL DEFAULT 0;

CREATE TABLE memories (
  suite_key TEXT PRIMARY KEY,
  -- JSON: the measurements that may be reused, and the rows that failing checks failed on.
  body TEXT NOT NULL
);

-- Only warehouses with a budget have rows. The day is YYYY-MM-DD in the config's time zone.
CREATE TABLE spending (
  warehouse TEXT NOT NULL,
  day TEXT NOT NULL,
  query_seconds REAL NOT NULL,
  bytes_billed INTEGER NOT NULL,
  PRIMARY KEY (warehouse, day)
);
