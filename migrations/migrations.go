// Package migrations embeds the store's schema, as goose migrations in a folder
// per database. A released migration is never edited: add another.
package migrations

import "embed"

// Files holds the migrations.
//
//go:embed */*.sql
var Files embed.FS
