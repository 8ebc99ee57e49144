//go:build unix

package testbed

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
)

const pgBouncerConfig = `[databases]
* = host=%s port=%s

[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = md5
auth_file = %s
pool_mode = %s
`

// Pooler is a PgBouncer with its default settings. It lets in the server's superuser.
type Pooler struct {
	Address string
	server  *Postgres
}

// StartPgBouncer puts a pooler in front of the server for as long as the test lasts.
// The mode is "session" or "transaction".
func (p *Postgres) StartPgBouncer(t testing.TB, mode string) *Pooler {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		// Debian puts it where only root's PATH looks.
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil {
		Missing(t, "PgBouncer")
	}

	pooler := &Pooler{Address: FreeAddress(t), server: p}
	serverHost, serverPort, _ := net.SplitHostPort(p.Address)
	host, port, _ := net.SplitHostPort(pooler.Address)
	users := p.writeFile(t, "users.txt", fmt.Sprintf("%q %q\n", "admin", adminPassword))
	config := fmt.Sprintf(pgBouncerConfig, serverHost, serverPort, host, port, users, mode)

	process := p.unprivileged(program, p.writeFile(t, "pgbouncer-"+port+".ini", config))
	Must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	Eventually(t, "PgBouncer to start", func() bool { return tryExec(pooler.DSN("postgres"), "SELECT 1") == nil })
	return pooler
}

// DSN connects to a database through the pooler, as the superuser.
func (p *Pooler) DSN(database string) string {
	return strings.Replace(p.server.DSN(database), p.server.Address, p.Address, 1)
}
