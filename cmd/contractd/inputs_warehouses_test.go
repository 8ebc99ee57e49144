package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/contractd/contractd/internal/testbed"
	"github.com/contractd/contractd/internal/testbed/bigqueryrig"
	"github.com/contractd/contractd/internal/testbed/snowflakerig"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
)

// inputWarehouse is an empty place for one input's tables.
type inputWarehouse struct {
	// entry has the warehouse's keys in the config.
	entry string
	// schema is set on the rigs, which have no default schema.
	schema string
	// placeholders fills in @SCHEMA on a rig, and @DB, @PORT, @USER and @PASSWORD on PostgreSQL.
	placeholders *strings.Replacer
	exec         func(script string)
}

// openInputWarehouse makes a database or schema of that name on a kind of warehouse.
func openInputWarehouse(t *testing.T, kind string, server *testbed.Postgres, dir, name string) inputWarehouse {
	switch kind {
	case "duckdb":
		path := filepath.Join(dir, "tables.duckdb")
		return inputWarehouse{
			entry:        fmt.Sprintf("type: duckdb, path: %q", path),
			placeholders: strings.NewReplacer(),
			exec:         func(script string) { testbed.Must(t, duckdb.Exec(t.Context(), path, script)) },
		}
	case "bigquery":
		rig := bigqueryrig.Start(t)
		const entry = "type: bigquery, project: %s, endpoint: %q, key_file: %q"
		return schemaOnRig(t, fmt.Sprintf(entry, rig.Project, rig.Endpoint, rig.KeyFile), name, rig.Exec)
	case "snowflake":
		rig := snowflakerig.Start(t)
		entry := fmt.Sprintf("type: snowflake, account: %s, host: %s, port: %d, protocol: http, ",
			rig.Account, rig.Host, rig.Port)
		entry += fmt.Sprintf("database: %s, warehouse: %s, user: ADMIN, password: %s",
			rig.Database, rig.Warehouse, snowflakerig.AdminPassword)
		return schemaOnRig(t, entry, name, rig.Exec)
	}

	server.Exec(t, "postgres", "CREATE DATABASE "+name)
	login, err := pgx.ParseConfig(server.DSN(name))
	testbed.Must(t, err)
	return inputWarehouse{
		entry: fmt.Sprintf("type: postgres, dsn: %q", server.DSN(name)),
		placeholders: strings.NewReplacer(
			"@DB", name, "@PORT", fmt.Sprint(login.Port), "@USER", login.User, "@PASSWORD", login.Password),
		exec: func(script string) { server.Exec(t, name, script) },
	}
}

func schemaOnRig(t *testing.T, entry, schema string, execOne func(string) error) inputWarehouse {
	testbed.Must(t, execOne("CREATE SCHEMA "+schema))
	return inputWarehouse{
		entry:        entry,
		schema:       schema,
		placeholders: strings.NewReplacer("@SCHEMA", schema),
		exec: func(script string) {
			for statement := range strings.SplitSeq(script, ";") {
				if strings.TrimSpace(statement) != "" {
					testbed.Must(t, execOne(statement))
				}
			}
		},
	}
}
