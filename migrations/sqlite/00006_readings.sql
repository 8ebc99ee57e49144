-- +goose Up
-- Empty once a run has ended. Until then it says who will finish the run; see store.Run.
ALTER TABLE runs ADD COLUMN pending TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_pending ON runs (seq) WHERE pending <> '';

-- A short id for each contract's table.
CREATE TABLE tables (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  suite_key TEXT NOT NULL UNIQUE,
  contract TEXT NOT NULL,
  warehouse TEXT NOT NULL
);
CREATE INDEX tables_by_contract ON tables (contract);

-- A reading's results without their numbers, compressed. Readings that differ only in numbers share one.
CREATE TABLE layouts (
  table_id INTEGER NOT NULL,
  digest INTEGER NOT NULL,
  used_at INTEGER NOT NULL,
  body BLOB NOT NULL,
  PRIMARY KEY (table_id, digest)
);
CREATE INDEX layouts_by_use ON layouts (used_at);

-- One row for each table in a run. A cost of zero is NULL.
CREATE TABLE readings (
  run_seq INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
  -- From the run's start to the reading's end.
  after_millis INTEGER NOT NULL,
  -- NULL for a reading from before this migration, whose results are in the results table.
  layout INTEGER,
  query_seconds REAL,
  bytes_billed INTEGER,
  saved_seconds REAL,
  saved_bytes INTEGER,
  table_id INTEGER NOT NULL,
  place INTEGER NOT NULL,
  status TEXT NOT NULL,
  -- What the layout leaves out.
  numbers BLOB,
  PRIMARY KEY (run_seq, table_id)
) WITHOUT ROWID;

INSERT INTO tables (suite_key, contract, warehouse)
SELECT suite_key, MIN(contract), MIN(warehouse) FROM outcomes GROUP BY suite_key;

INSERT INTO readings (
  run_seq, after_millis, query_seconds, bytes_billed, saved_seconds, saved_bytes, table_id, place, status)
SELECT o.run_seq, 0, NULLIF(o.query_seconds, 0), NULLIF(o.bytes_billed, 0), NULLIF(o.saved_seconds, 0),
  NULLIF(o.saved_bytes, 0), t.id, o.place, o.status
FROM outcomes o JOIN tables t ON t.suite_key = o.suite_key;

DROP TABLE outcomes;
CREATE INDEX readings_by_table ON readings (table_id, run_seq);

-- JSON: each check's latest result. It is null until the contract has run since this migration.
ALTER TABLE latest ADD COLUMN checks TEXT NOT NULL DEFAULT 'null';
-- Whether any reading has found the contract's table.
ALTER TABLE latest ADD COLUMN is_found BOOLEAN NOT NULL DEFAULT TRUE;
-- Rises with each write, so that a reader can ask for what has changed.
ALTER TABLE latest ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
CREATE INDEX latest_by_version ON latest (version);

-- A digest of the job as it was written when its due time was set, or empty if unknown.
ALTER TABLE schedules ADD COLUMN version TEXT NOT NULL DEFAULT '';

-- JSON: how each warehouse has been answering.
CREATE TABLE reaches (
  warehouse TEXT PRIMARY KEY,
  body TEXT NOT NULL
);

-- One row, with the last time that a leader was getting its work done.
CREATE TABLE progress (at INTEGER NOT NULL);
INSERT INTO progress (at) VALUES (0);
