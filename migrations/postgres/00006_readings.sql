-- The SQLite migration of the same name explains the columns.

-- +goose Up
ALTER TABLE runs ADD COLUMN pending TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_pending ON runs (seq) WHERE pending <> '';

CREATE TABLE tables (
  id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  suite_key TEXT NOT NULL UNIQUE,
  contract TEXT NOT NULL,
  warehouse TEXT NOT NULL
);
CREATE INDEX tables_by_contract ON tables (contract);

CREATE TABLE layouts (
  table_id INTEGER NOT NULL,
  digest BIGINT NOT NULL,
  used_at BIGINT NOT NULL,
  body BYTEA NOT NULL,
  PRIMARY KEY (table_id, digest)
);
CREATE INDEX layouts_by_use ON layouts (used_at);

-- The widest columns come first, so that no row needs padding.
CREATE TABLE readings (
  run_seq BIGINT NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
  after_millis BIGINT NOT NULL,
  layout BIGINT,
  query_seconds DOUBLE PRECISION,
  bytes_billed BIGINT,
  saved_seconds DOUBLE PRECISION,
  saved_bytes BIGINT,
  table_id INTEGER NOT NULL,
  place INTEGER NOT NULL,
  status TEXT NOT NULL,
  numbers BYTEA,
  PRIMARY KEY (run_seq, table_id)
);

INSERT INTO tables (suite_key, contract, warehouse)
SELECT suite_key, MIN(contract), MIN(warehouse) FROM outcomes GROUP BY suite_key;

INSERT INTO readings (
  run_seq, after_millis, query_seconds, bytes_billed, saved_seconds, saved_bytes, table_id, place, status)
SELECT o.run_seq, 0, NULLIF(o.query_seconds, 0), NULLIF(o.bytes_billed, 0), NULLIF(o.saved_seconds, 0),
  NULLIF(o.saved_bytes, 0), t.id, o.place, o.status
FROM outcomes o JOIN tables t ON t.suite_key = o.suite_key;

DROP TABLE outcomes;
CREATE INDEX readings_by_table ON readings (table_id, run_seq);

ALTER TABLE latest ADD COLUMN checks TEXT NOT NULL DEFAULT 'null';
ALTER TABLE latest ADD COLUMN is_found BOOLEAN NOT NULL DEFAULT TRUE;
ALTER TABLE latest ADD COLUMN version BIGINT NOT NULL DEFAULT 1;
CREATE INDEX latest_by_version ON latest (version);

ALTER TABLE schedules ADD COLUMN version TEXT NOT NULL DEFAULT '';

CREATE TABLE reaches (
  warehouse TEXT PRIMARY KEY,
  body TEXT NOT NULL
);

CREATE TABLE progress (at BIGINT NOT NULL);
INSERT INTO progress (at) VALUES (0);
