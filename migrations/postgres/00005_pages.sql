-- The SQLite migration of the same name explains the columns.

-- +goose Up
ALTER TABLE incidents ADD COLUMN worst INTEGER NOT NULL DEFAULT 0;
CREATE INDEX incidents_by_subject ON incidents (subject_key, opened_at);
CREATE INDEX incidents_open ON incidents (worst, opened_at DESC) WHERE resolved_at IS NULL;

ALTER TABLE latest ADD COLUMN edition TEXT NOT NULL DEFAULT '';
