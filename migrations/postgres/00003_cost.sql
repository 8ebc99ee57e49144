-- The SQLite migration of the same name explains the columns.

-- +goose Up
ALTER TABLE outcomes ADD COLUMN query_seconds DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE outcomes ADD COLUMN bytes_billed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE outcomes ADD COLUMN saved_seconds DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE outcomes ADD COLUMN saved_bytes BIGINT NOT NULL DEFAULT 0;

CREATE TABLE memories (
  suite_key TEXT PRIMARY KEY,
  body TEXT NOT NULL
);

CREATE TABLE spending (
  warehouse TEXT NOT NULL,
  day TEXT NOT NULL,
  query_seconds DOUBLE PRECISION NOT NULL,
  bytes_billed BIGINT NOT NULL,
  PRIMARY KEY (warehouse, day)
);
