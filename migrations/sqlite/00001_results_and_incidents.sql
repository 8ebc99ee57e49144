-- Times are milliseconds since the Unix epoch.

-- +goose Up
CREATE TABLE runs (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  started_at INTEGER NOT NULL,
  -- JSON: the run without its results.
  summary TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (started_at);

-- One row for each contract in a run.
CREATE TABLE outcomes (
  run_seq INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
  suite_key TEXT NOT NULL,
  place INTEGER NOT NULL,
  contract TEXT NOT NULL,
  warehouse TEXT NOT NULL,
  status TEXT NOT NULL,
  PRIMARY KEY (run_seq, suite_key)
) WITHOUT ROWID;
CREATE INDEX outcomes_by_suite ON outcomes (suite_key, run_seq);
CREATE INDEX outcomes_by_contract ON outcomes (contract, run_seq);

-- What a check was when it ran. It seldom changes, so results share it.
CREATE TABLE definitions (
  digest TEXT PRIMARY KEY,
  summary TEXT NOT NULL,
  used_at INTEGER NOT NULL
);

CREATE TABLE results (
  run_seq INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
  suite_key TEXT NOT NULL,
  place INTEGER NOT NULL,
  check_id TEXT NOT NULL,
  definition TEXT NOT NULL,
  status TEXT NOT NULL,
  -- JSON: the numbers, message and query.
  evidence TEXT NOT NULL,
  PRIMARY KEY (run_seq, suite_key, place)
) WITHOUT ROWID;

CREATE TABLE incidents (
  id TEXT PRIMARY KEY,
  subject_key TEXT NOT NULL,
  contract TEXT NOT NULL,
  opened_at INTEGER NOT NULL,
  resolved_at INTEGER,
  -- JSON: the whole incident.
  body TEXT NOT NULL
);
CREATE UNIQUE INDEX one_open_incident ON incidents (subject_key) WHERE resolved_at IS NULL;
CREATE INDEX incidents_by_time ON incidents (opened_at);

CREATE TABLE incident_events (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  incident_id TEXT NOT NULL REFERENCES incidents (id) ON DELETE CASCADE,
  at INTEGER NOT NULL,
  event TEXT NOT NULL,
  detail TEXT NOT NULL
);
CREATE INDEX events_by_incident ON incident_events (incident_id);

-- Bad runs in a row, for the subjects that have any.
CREATE TABLE streaks (
  subject_key TEXT PRIMARY KEY,
  body TEXT NOT NULL
);

CREATE TABLE outbox (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  -- Messages of one thread reach a channel in order. It is the key of the incident's subject, or an audit's name.
  thread TEXT NOT NULL,
  incident_id TEXT NOT NULL,
  channel TEXT NOT NULL,
  event TEXT NOT NULL,
  body TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('pending', 'delivered', 'failed')),
  attempts INTEGER NOT NULL DEFAULT 0,
  due_at INTEGER NOT NULL DEFAULT 0,
  claimed_until INTEGER NOT NULL DEFAULT 0,
  attempted_at INTEGER,
  error TEXT NOT NULL DEFAULT ''
);
CREATE INDEX outbox_pending ON outbox (channel, thread, seq) WHERE state = 'pending';
CREATE INDEX outbox_by_incident ON outbox (incident_id);
CREATE INDEX outbox_failed ON outbox (seq) WHERE state = 'failed';
