package snowflake

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

const (
	// publicRole is every user's, so nothing may be granted to it. ownRole is proposed in its place.
	publicRole = "PUBLIC"
	ownRole    = "CONTRACTD"

	rebuildNote = " -- a rebuilt table loses its grants: see Grants in docs/snowflake.md"
)

func (c *conn) Login(ctx context.Context) (warehouse.Login, error) {
	s := c.session
	login := warehouse.Login{
		Identity: fmt.Sprintf("%s with role %s on warehouse %s", s.user, s.role, s.warehouse),
		Warning:  c.secondaryRolesWarning(ctx),
		Grants:   c.tableGrants,
	}
	if s.warehouse != "" {
		return login, nil
	}

	login.Identity = s.user + " with role " + s.role
	login.Problem = "the session has no warehouse; name one in the config, and let the role use it"
	if c.configuredWarehouse != "" {
		role, statements := c.grantee()
		name := c.dialect.Quote(fold(contract.ParseName(c.configuredWarehouse)))
		statements = append(statements, fmt.Sprintf("GRANT USAGE ON WAREHOUSE %s TO ROLE %s;", name, role))
		login.Remedy = statements
	}
	return login, nil
}

// tableGrants only ever add access. None is on FUTURE objects: such a grant in a schema cancels the database's future
// grants there, for every role, and a login with few rights can't see whether there are any.
func (c *conn) tableGrants(table warehouse.Path) []string {
	d := c.dialect
	role, statements := c.grantee()
	return append(statements,
		fmt.Sprintf("GRANT USAGE ON DATABASE %s TO ROLE %s;", d.Quote(table[0]), role)+rebuildNote,
		fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO ROLE %s;", d.QuotePath(table[:2]), role),
		fmt.Sprintf("GRANT SELECT ON TABLE %s TO ROLE %s;", d.QuotePath(table), role),
	)
}

// grantee returns the role to grant to, and the statements that make it if the session has no role of its own.
func (c *conn) grantee() (role string, statements []string) {
	d := c.dialect
	if c.session.role != publicRole {
		return d.Quote(c.session.role), nil
	}
	role = d.Quote(ownRole)
	return role, []string{
		fmt.Sprintf("CREATE ROLE IF NOT EXISTS %s; -- then put role: %s in the config", role, ownRole),
		fmt.Sprintf("GRANT ROLE %s TO USER %s;", role, d.Quote(c.session.user)),
	}
}

// secondaryRolesWarning says which roles the session has besides its own, or "" if it has none.
func (c *conn) secondaryRolesWarning(ctx context.Context) string {
	answer, err := c.Query(ctx, "SELECT CURRENT_SECONDARY_ROLES()", warehouse.UTCSession)
	var secondary struct{ Roles string }
	if err == nil {
		err = json.Unmarshal(fmt.Append(nil, answer.Values()...), &secondary)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("cannot tell whether the session has secondary roles: %v", err)
	case secondary.Roles == "", secondary.Roles == c.session.role:
		return ""
	}
	return fmt.Sprintf("the session also has the rights of the secondary roles %s, which may let it write; "+
		"use a service user, or run ALTER USER %s SET DEFAULT_SECONDARY_ROLES = ()",
		secondary.Roles, c.dialect.Quote(c.session.user))
}
