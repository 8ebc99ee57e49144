package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnEditOverALimitKeepsTheLastGoodSet(t *testing.T) {
	repeat := strings.Repeat
	const withCheck = "models: [{name: a, constraints: [{type: check, expression: %q}]}]"
	for limit, text := range map[string]string{
		"100 levels": fmt.Sprintf(withCheck, "{{ "+repeat("(", 60_000)),
		"32 MB":      "x: &x " + repeat("x", 100_000) + "\nmodels: [{name: a, tags: [" + repeat("*x,", 2000) + "]}]",
	} {
		t.Run(limit, func(t *testing.T) {
			s := newSite(t, "", "")
			s.addDuplicate("a")
			serve(t, s.config)
			s.wantHooks("opened a")

			s.write("models/a.yml", text)
			message := s.wantHooks("opened a, opened").Incident.Checks[0].Message
			if !strings.Contains(message, "a.yml:") || !strings.Contains(message, limit) {
				t.Errorf("got %.500s", message)
			}

			s.resetRows("a")
			s.wantHooks("opened a, opened, resolved a")
		})
	}
}

func TestAMistypedSecretReachesNoAlertLogOrAPI(t *testing.T) {
	s := newSite(t, "", "")
	daemon := serve(t, s.config)
	daemon.await("run finished", 1)

	s.configure("", "password:hunter2")
	hook := s.wantHooks("opened")
	incidents := daemon.want(200, "a colon or a space is missing", "GET", "/api/v1/incidents", "")
	if shown := fmt.Sprint(hook, incidents, daemon.logged()); strings.Contains(shown, "hunter2") {
		t.Errorf("the secret is in %s", shown)
	}
}
