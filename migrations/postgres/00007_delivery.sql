-- The SQLite migration of the same name explains the columns.

-- +goose Up
ALTER TABLE outbox ADD COLUMN own_priority INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
ALTER TABLE outbox ADD COLUMN place TEXT NOT NULL DEFAULT 'new';
ALTER TABLE outbox ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';

-- PostgreSQL's JSON operators refuse a document that holds an escaped NUL.
UPDATE outbox SET own_priority = CASE
  WHEN incident_id = '' THEN 3
  WHEN replace(body, 'u0000', 'u0020')::json #>> '{incident,severity}' = 'warn'
    THEN CASE event WHEN 'resolved' THEN 3 ELSE 2 END
  ELSE CASE event WHEN 'resolved' THEN 1 ELSE 0 END
END WHERE state = 'pending';

CREATE INDEX outbox_new ON outbox (channel) WHERE state = 'pending' AND place = 'new';
CREATE INDEX outbox_next ON outbox (channel, priority, attempts, seq) WHERE state = 'pending' AND place = 'first';
CREATE INDEX outbox_due ON outbox (channel, due_at) WHERE state = 'pending' AND place <> 'behind';

CREATE TABLE channels (
  name TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL
);
