package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"go.yaml.in/yaml/v4"

	"github.com/contractd/contractd/internal/testbed"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	commandLine = regexp.MustCompile(`(?m)^(?: *- run: )?(?:go run \./cmd/)?(contractd .*)$`)
	docLink     = regexp.MustCompile(`\]\(([^):]*?)(?:#([^)]+))?\)`)
)

func docPages(t *testing.T) map[string]string {
	paths, err := filepath.Glob(testbed.Path("docs", "*.md"))
	testbed.Must(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, testbed.Path("README.md")) {
		text, err := os.ReadFile(path)
		testbed.Must(t, err)
		pages[path] = string(text)
	}
	return pages
}

// reader is someone who follows the docs in a dbt project on PostgreSQL.
type reader struct {
	*testing.T
	server *testbed.Postgres
	dir    string
}

const readersConfig = `
listen: 127.0.0.1:0
warehouses: {analytics: {type: postgres, dsn: "${ANALYTICS_DSN}"}}
contracts: [{path: target/manifest.json}]`

func newReader(t *testing.T, server *testbed.Postgres) reader {
	r := reader{t, server, t.TempDir()}
	testbed.Must(t, os.CopyFS(r.dir, os.DirFS(testbed.Path("testdata", "shop"))))
	testbed.WriteFile(t, r.dir, "contractd.yaml", readersConfig)
	login, err := pgconn.ParseConfig(server.DSN("shop"))
	testbed.Must(t, err)
	testbed.WriteFile(t, r.dir, "profiles.yml", fmt.Sprintf(
		"shop: {target: prod, outputs: {prod: {type: postgres, host: %s, port: %d, user: %s, password: %s, dbname: shop, schema: analytics}}}", login.Host, login.Port, login.User, login.Password))
	r.shell(0, `mkdir target prod && cp manifests/postgres.build.json target/manifest.json && cp target/manifest.json prod &&
		cp manifests/postgres.build.run_results.json target/run_results.json && rm -r manifests && echo prod >.gitignore &&
		git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first && git update-ref refs/remotes/origin/main HEAD`)
	return r
}

func (r reader) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "ANALYTICS_DSN="+r.server.DSN("shop"), "GITHUB_BASE_REF=main", "GITHUB_STEP_SUMMARY=summary.md", "PAGERDUTY_KEY=a-key",
		"HOOK_URL=http://127.0.0.1:1/", "SLACK_URL=http://127.0.0.1:1/", "CONTRACTD_TOKEN="+pageToken, "TMPDIR="+r.TempDir())
	return cmd
}

// shell allows exit codes up to worst. A finding about the data is 1.
func (r reader) shell(worst int, line string) {
	r.Helper()
	output, err := r.command(line).CombinedOutput()
	if code := exitCode(err); code < 0 || code > worst {
		r.Errorf("%s: %v\n%s", line, err, output)
	}
}

func (r reader) follow(line string) {
	switch words := strings.Fields(line); {
	case words[1] == "serve":
		launch(r, r.command("exec "+line)).await("run finished", 1)
	case strings.Contains(line, "demo --serve"):
		launch(r, r.command("exec "+strings.Replace(line, "--serve", "--serve --listen 127.0.0.1:0", 1))).await("in a browser", 1)
	case words[1] == "init":
		r.shell(0, "rm contractd.yaml; "+line+"\ncontractd validate")
	case strings.Contains(line, "--warehouse staging"):
		r.configure(`{warehouses: {analytics: &a {type: postgres, dsn: "${ANALYTICS_DSN}"}, staging: *a}, contracts: [{path: target/manifest.json, warehouse: analytics}]}`)
		fallthrough
	default:
		r.shell(1, line)
	}
}

// configure puts some top-level keys in place of the reader's own.
func (r reader) configure(fragment string) {
	var config, keys map[string]any
	testbed.Must(r, yaml.Unmarshal([]byte(readersConfig), &config))
	testbed.Must(r, yaml.Unmarshal([]byte(fragment), &keys))
	maps.Copy(config, keys)
	text, err := yaml.Marshal(config)
	testbed.Must(r, err)
	testbed.WriteFile(r, r.dir, "contractd.yaml", string(text))
}

func TestDocsRunAsShown(t *testing.T) {
	t.Parallel()
	server, tried := startShop(t), 0
	server.Exec(t, "shop", `CREATE SCHEMA marts; CREATE TABLE marts.orders AS SELECT * FROM analytics_marts.fct_orders; CREATE ROLE contractd; CREATE ROLE dbt;
		CREATE SCHEMA pr_marts; CREATE TABLE pr_marts.fct_orders AS SELECT * FROM marts.orders`)
	for path, page := range docPages(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			language, code := block[1], block[2]
			t.Run(filepath.Base(path), func(t *testing.T) {
				r, commands := newReader(t, server), commandLine.FindAllStringSubmatch(code, -1)
				switch tried++; {
				case commands != nil:
					for _, command := range commands {
						r.follow(command[1])
					}
				case language == "yaml" && strings.HasPrefix(code, "models:"):
					r.shell(0, "contractd validate "+testbed.WriteFile(t, t.TempDir(), "shown.yml", code))
				case language == "yaml":
					r.configure(code)
					r.shell(0, "contractd validate")
				case language == "sql" && filepath.Base(path) == "postgres.md":
					server.Exec(t, "shop", code)
				default:
					// What is left needs a real account or Airflow, or is a make target.
					tried--
				}
			})
		}
	}
	if tried < 15 {
		t.Errorf("found only %d blocks to try", tried)
	}
}

func TestDocsLinkToWhatExists(t *testing.T) {
	pages := docPages(t)
	for path, page := range pages {
		for _, link := range docLink.FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.Join(strings.Split(strings.ReplaceAll(link[2], "-", " "), ""), `[.,'-]?`) + `$`)
			if err != nil || link[2] != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s links to %s, which is not there", filepath.Base(path), link[0])
			}
		}
	}
}

func TestArchitectureNamesEveryPackage(t *testing.T) {
	packages, err := os.ReadDir(testbed.Path("internal"))
	testbed.Must(t, err)
	page := docPages(t)[testbed.Path("docs", "architecture.md")]
	for _, entry := range packages {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + entry.Name() + "[`/]").MatchString(page) {
			t.Errorf("internal/%s is not in the table", entry.Name())
		}
	}
}
