-- +goose Up
-- The message's own alert.Priority. Lower goes first.
ALTER TABLE outbox ADD COLUMN own_priority INTEGER NOT NULL DEFAULT 0;
-- Its priority in view of the later messages in its thread.
ALTER TABLE outbox ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
-- Where a pending message stands in its thread: 'first', 'behind', or 'new' until its thread has been ranked.
ALTER TABLE outbox ADD COLUMN place TEXT NOT NULL DEFAULT 'new';
-- The fingerprint of the channel when the message was last claimed.
ALTER TABLE outbox ADD COLUMN fingerprint TEXT NOT NULL DEFAULT '';

UPDATE outbox SET own_priority = CASE
  WHEN incident_id = '' THEN 3
  WHEN json_extract(body, '$.incident.severity') = 'warn' THEN CASE event WHEN 'resolved' THEN 3 ELSE 2 END
  ELSE CASE event WHEN 'resolved' THEN 1 ELSE 0 END
END WHERE state = 'pending';

CREATE INDEX outbox_new ON outbox (channel) WHERE state = 'pending' AND place = 'new';
CREATE INDEX outbox_next ON outbox (channel, priority, attempts, seq) WHERE state = 'pending' AND place = 'first';
CREATE INDEX outbox_due ON outbox (channel, due_at) WHERE state = 'pending' AND place <> 'behind';

-- Where each channel led when the config was last loaded.
CREATE TABLE channels (
  name TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL
);
