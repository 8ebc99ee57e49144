-- The SQLite migration of the same name explains the columns.

-- +goose Up
CREATE TABLE runs (
  seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  started_at BIGINT NOT NULL,
  summary TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (started_at);

CREATE TABLE outcomes (
  run_seq BIGINT NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
  suite_key TEXT NOT NULL,
  place BIGINT NOT NULL,
  contract TEXT NOT NULL,
  warehouse TEXT NOT NULL,
  status TEXT NOT NULL,
  PRIMARY KEY (run_seq, suite_key)
);
CREATE INDEX outcomes_by_suite ON outcomes (suite_key, run_seq);
CREATE INDEX outcomes_by_contract ON outcomes (contract, run_seq);

CREATE TABLE definitions (
  digest TEXT PRIMARY KEY,
  summary TEXT NOT NULL,
  used_at BIGINT NOT NULL
);

CREATE TABLE results (
  run_seq BIGINT NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
  suite_key TEXT NOT NULL,
  place BIGINT NOT NULL,
  check_id TEXT NOT NULL,
  definition TEXT NOT NULL,
  status TEXT NOT NULL,
  evidence TEXT NOT NULL,
  PRIMARY KEY (run_seq, suite_key, place)
);

CREATE TABLE incidents (
  id TEXT PRIMARY KEY,
  subject_key TEXT NOT NULL,
  contract TEXT NOT NULL,
  opened_at BIGINT NOT NULL,
  resolved_at BIGINT,
  body TEXT NOT NULL
);
CREATE UNIQUE INDEX one_open_incident ON incidents (subject_key) WHERE resolved_at IS NULL;
CREATE INDEX incidents_by_time ON incidents (opened_at);

CREATE TABLE incident_events (
  seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  incident_id TEXT NOT NULL REFERENCES incidents (id) ON DELETE CASCADE,
  at BIGINT NOT NULL,
  event TEXT NOT NULL,
  detail TEXT NOT NULL
);
CREATE INDEX events_by_incident ON incident_events (incident_id);

CREATE TABLE streaks (
  subject_key TEXT PRIMARY KEY,
  body TEXT NOT NULL
);

CREATE TABLE outbox (
  seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  thread TEXT NOT NULL,
  incident_id TEXT NOT NULL,
  channel TEXT NOT NULL,
  event TEXT NOT NULL,
  body TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('pending', 'delivered', 'failed')),
  attempts BIGINT NOT NULL DEFAULT 0,
  due_at BIGINT NOT NULL DEFAULT 0,
  claimed_until BIGINT NOT NULL DEFAULT 0,
  attempted_at BIGINT,
  error TEXT NOT NULL DEFAULT ''
);
CREATE INDEX outbox_pending ON outbox (channel, thread, seq) WHERE state = 'pending';
CREATE INDEX outbox_by_incident ON outbox (incident_id);
CREATE INDEX outbox_failed ON outbox (seq) WHERE state = 'failed';
