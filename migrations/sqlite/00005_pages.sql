-- +goose Up
-- The worst of an open incident's checks: 0 fail, 1 error, 2 warn.
ALTER TABLE incidents ADD COLUMN worst INTEGER NOT NULL DEFAULT 0;
CREATE INDEX incidents_by_subject ON incidents (subject_key, opened_at);
CREATE INDEX incidents_open ON incidents (worst, opened_at DESC) WHERE resolved_at IS NULL;

-- A digest of the checks that the contract had in that run, or empty if unknown.
ALTER TABLE latest ADD COLUMN edition TEXT NOT NULL DEFAULT '';
