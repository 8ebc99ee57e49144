-- +goose Up
-- The files that held contracts when the leader last read them, to tell a broken file from a removed contract.
CREATE TABLE contract_files (
  file_key TEXT PRIMARY KEY,
  body TEXT NOT NULL
);
