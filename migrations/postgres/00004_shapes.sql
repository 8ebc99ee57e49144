-- +goose Up
-- Each contract as the daemon last saw it, to tell what a reload or a restart has changed.
CREATE TABLE shapes (
  shape_key TEXT PRIMARY KEY,
  body TEXT NOT NULL
);
