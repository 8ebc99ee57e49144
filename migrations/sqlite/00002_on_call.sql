-- +goose Up
-- When an open incident next needs a look without a run: a reminder, or the end of a silence.
ALTER TABLE incidents ADD COLUMN review_at INTEGER;
CREATE INDEX incidents_to_review ON incidents (review_at) WHERE resolved_at IS NULL;
CREATE INDEX incidents_resolved ON incidents (resolved_at) WHERE resolved_at IS NOT NULL;
CREATE INDEX outbox_by_time ON outbox (created_at);

-- Each contract's last whole outcome.
CREATE TABLE latest (
  suite_key TEXT PRIMARY KEY,
  run_id TEXT NOT NULL,
  finished_at INTEGER NOT NULL,
  status TEXT NOT NULL
);

CREATE TABLE schedules (
  job_key TEXT PRIMARY KEY,
  schedule TEXT NOT NULL,
  due_at INTEGER NOT NULL
);

-- Runs that were asked for. Each leaves in the transaction that records it.
CREATE TABLE requests (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  body TEXT NOT NULL
);

CREATE TABLE silences (
  id TEXT PRIMARY KEY,
  ends_at INTEGER NOT NULL,
  body TEXT NOT NULL
);
