-- +goose Up
CREATE INDEX incidents_by_subject ON incidents (subject_key, opened_at);
CREATE INDEX incidents_open ON incidents (opened_at) WHERE resolved_at IS NULL;
