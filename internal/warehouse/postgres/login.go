package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/contractd/contractd/internal/warehouse"
)

// loginSQL gives the user, the database, and the login's ways to the server's files: as a superuser, through
// built-in roles, and through functions. It counts every role that the login can become, as set_config lets a rule do.
const loginSQL = `
WITH held AS (SELECT oid, rolname, rolsuper FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER'))
SELECT current_user, current_database(),
  EXISTS (SELECT FROM held WHERE rolsuper),
  ARRAY(SELECT rolname::text FROM held
    WHERE rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program') ORDER BY 1),
  ARRAY(SELECT f.oid::regprocedure::text FROM pg_proc f
    WHERE f.pronamespace = 'pg_catalog'::regnamespace
      AND f.proname IN ('lo_export', 'lo_import', 'pg_read_file', 'pg_read_binary_file')
      AND EXISTS (SELECT FROM held WHERE has_function_privilege(held.oid, f.oid, 'EXECUTE')) ORDER BY 1)`

// serverRights are what a login may do to the server that a read-only transaction doesn't prevent.
type serverRights struct {
	superuser bool
	roles     []string
	functions []string
}

func (c *conn) Login(ctx context.Context) (warehouse.Login, error) {
	var user, database string
	var rights serverRights
	err := c.readOnly(ctx, func(tx transaction) error {
		return tx.QueryRow(ctx, loginSQL).Scan(&user, &database, &rights.superuser, &rights.roles, &rights.functions)
	})

	role := c.dialect.Quote(user)
	grants := func(table warehouse.Path) []string {
		return []string{
			fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s;", c.dialect.Quote(table[0]), role),
			fmt.Sprintf("GRANT SELECT ON %s TO %s;", c.dialect.QuotePath(table), role),
		}
	}
	identity := user + " on database " + database
	return warehouse.Login{Identity: identity, Warning: rights.warning(role), Grants: grants}, err
}

func (r serverRights) warning(role string) string {
	if r.superuser {
		return "the login is a superuser, or can become one, so SQL in a contract can read and write the server's " +
			"files; connect as a role that has only USAGE and SELECT"
	}

	var revokes []string
	if len(r.roles) > 0 {
		revokes = append(revokes, "REVOKE "+strings.Join(r.roles, ", ")+" FROM "+role)
	}
	if len(r.functions) > 0 {
		revokes = append(revokes, "REVOKE EXECUTE ON FUNCTION "+strings.Join(r.functions, ", ")+" FROM "+role)
	}
	if len(revokes) == 0 {
		return ""
	}
	return "the login has rights to the server's files or programs, which SQL in a contract may use; run " +
		strings.Join(revokes, " and ") + ", or revoke them from the role that passes them on"
}
