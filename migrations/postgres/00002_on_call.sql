-- The SQLite migration of the same name explains the columns.

-- +goose Up
ALTER TABLE incidents ADD COLUMN review_at BIGINT;
CREATE INDEX incidents_to_review ON incidents (review_at) WHERE resolved_at IS NULL;
CREATE INDEX incidents_resolved ON incidents (resolved_at) WHERE resolved_at IS NOT NULL;
CREATE INDEX outbox_by_time ON outbox (created_at);

CREATE TABLE latest (
  suite_key TEXT PRIMARY KEY,
  run_id TEXT NOT NULL,
  finished_at BIGINT NOT NULL,
  status TEXT NOT NULL
);

CREATE TABLE schedules (
  job_key TEXT PRIMARY KEY,
  schedule TEXT NOT NULL,
  due_at BIGINT NOT NULL
);

CREATE TABLE requests (
  seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  body TEXT NOT NULL
);

CREATE TABLE silences (
  id TEXT PRIMARY KEY,
  ends_at BIGINT NOT NULL,
  body TEXT NOT NULL
);

-- The one row names the leader. Its epoch rises at each takeover.
CREATE TABLE lease (
  epoch BIGINT NOT NULL,
  holder TEXT NOT NULL,
  expires_at TIMESTAMPTZ NOT NULL
);
INSERT INTO lease VALUES (0, '', '-infinity');
