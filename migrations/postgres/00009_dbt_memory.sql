-- +goose Up
-- What earlier dbt manifests said that later ones may not: tests' compiled SQL, and where each target builds.
CREATE TABLE dbt_memory (
  memory_key TEXT PRIMARY KEY,
  body TEXT NOT NULL,
  used_at BIGINT NOT NULL
);
