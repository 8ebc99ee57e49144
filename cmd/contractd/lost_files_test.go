package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/contractd/contractd/internal/testbed"
)

func TestAFileThatLosesItsContractsResolvesNothing(t *testing.T) {
	s := newSite(t, "", "")
	s.addDuplicate("a")
	daemon := serve(t, s.config)
	s.wantHooks("opened a")

	s.write("models/a.yml", "modles: [{name: a}]")
	hook := s.wantHooks("opened a, opened")
	if !strings.Contains(hook.Incident.Checks[0].Message, "a.yml:1:1: this file held contracts") {
		t.Errorf("got %+v", hook)
	}

	daemon.stop()
	s.addDuplicate("b")
	daemon = serve(t, s.config)
	s.wantHooks("opened a, opened, opened b")
	daemon.want(200, "contractd_config_ok 0", "GET", "/metrics", "")

	// Once the file is deleted it is forgotten, so another file can take its name.
	testbed.Must(t, os.Remove(filepath.Join(s.dir, "models/a.yml")))
	s.wantHooks("opened a, opened, opened b, resolved a, resolved")
	daemon.stop()
	s.write("models/a.yml", "# notes")
	serve(t, s.config).want(200, "contractd_config_ok 1", "GET", "/metrics", "")
}

func TestANewLeaderKnowsWhichFilesHeldContracts(t *testing.T) {
	s := newSite(t, "", "")
	s.configure(fmt.Sprintf("store: %q", s.warehouse.DSN("postgres")), "")
	s.addDuplicate("a")
	leader := serve(t, s.config)
	s.wantHooks("opened a")

	// The standby has its own copy of the files, in which one is cut short.
	elsewhere := t.TempDir()
	testbed.Must(t, os.CopyFS(elsewhere, os.DirFS(s.dir)))
	testbed.WriteFile(t, elsewhere, "models/a.yml", "models:")
	standby := serve(t, filepath.Join(elsewhere, "contractd.yaml"))
	standby.want(200, "contractd_config_ok 0", "GET", "/metrics", "")

	leader.stop()
	s.wantHooks("opened a, opened")
	testbed.WriteFile(t, elsewhere, "models/a.yml", uniqueKeyContract("a"))
	s.wantHooks("opened a, opened, resolved")
}
