//go:build unix

package testbed

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres is a throwaway server. Its superuser is admin, with the password in DSN.
type Postgres struct {
	Address  string
	bin, dir string
	server   *exec.Cmd
}

const (
	adminPassword = "admin-pass-5f2c"
	nobody        = 65534
)

// StartPostgres starts a server that lasts as long as the test.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := newPostgres(t)
	p.run(t, "initdb", "-D", "data", "-U", "admin", "--pwfile", p.writeFile(t, "password", adminPassword),
		"-A", "md5", "-E", "UTF8", "--no-locale", "--no-sync")
	p.Start(t)
	return p
}

// StartStandby starts a copy of the server that streams its changes, and lasts as long as the test.
func (p *Postgres) StartStandby(t testing.TB) *Postgres {
	t.Helper()
	standby := newPostgres(t)
	standby.run(t, "pg_basebackup", "-D", "data", "-d", p.DSN("postgres"),
		"--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	standby.Start(t)
	return standby
}

// newPostgres makes the folder of a server that has no data yet.
func newPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{Address: FreeAddress(t), bin: findPostgres()}
	if p.bin == "" {
		Missing(t, "PostgreSQL")
	}
	var err error
	// Not t.TempDir, which another user could not enter.
	p.dir, err = os.MkdirTemp("", "contractd-pg-")
	Must(t, err)
	t.Cleanup(func() {
		p.Stop()
		_ = os.RemoveAll(p.dir)
	})
	handOver(t, p.dir)
	return p
}

// handOver gives a file to the user that the servers run as.
func handOver(t testing.TB, path string) {
	t.Helper()
	if os.Geteuid() == 0 {
		Must(t, os.Chown(path, nobody, nobody))
	}
}

func (p *Postgres) writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := WriteFile(t, p.dir, name, content)
	handOver(t, path)
	return path
}

func (p *Postgres) run(t testing.TB, name string, args ...string) {
	t.Helper()
	if output, err := p.command(name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
}

func findPostgres() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		return ""
	}
	initdb, _ := filepath.EvalSymlinks(found[len(found)-1])
	return filepath.Dir(initdb)
}

func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	return p.unprivileged(filepath.Join(p.bin, name), args...)
}

func (p *Postgres) unprivileged(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir = p.dir
	if os.Geteuid() == 0 {
		// PostgreSQL and PgBouncer refuse to run as root.
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// Start starts the server again after Stop.
func (p *Postgres) Start(t testing.TB) {
	t.Helper()
	host, port, _ := net.SplitHostPort(p.Address)
	p.server = p.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "",
		"-c", "fsync=off", "-c", "timezone=America/Los_Angeles")
	Must(t, p.server.Start())
	Eventually(t, "PostgreSQL to start", func() bool { return p.TryExec("postgres", "SELECT 1") == nil })
}

// Stop ends every session and stops the server.
func (p *Postgres) Stop() {
	if p.server != nil {
		_ = p.server.Process.Signal(syscall.SIGINT)
		_ = p.server.Wait()
		p.server = nil
	}
}

// DSN connects to a database as the superuser.
func (p *Postgres) DSN(database string) string { return p.DSNAs("admin", adminPassword, database) }

// DSNAs connects as any user.
func (p *Postgres) DSNAs(user, password, database string) string {
	return "postgres://" + user + ":" + password + "@" + p.Address + "/" + database + "?sslmode=disable"
}

// TryExec runs a script as the superuser.
func (p *Postgres) TryExec(database, script string) error { return tryExec(p.DSN(database), script) }

func tryExec(dsn, script string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, script)
	return err
}

// Exec is TryExec that ends the test on an error.
func (p *Postgres) Exec(t testing.TB, database, script string) {
	t.Helper()
	Must(t, p.TryExec(database, script))
}

// Connect opens a superuser session that lasts as long as the test.
func (p *Postgres) Connect(t testing.TB, database string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), p.DSN(database))
	Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}
