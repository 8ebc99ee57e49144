package channel

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"testing"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/incident"
	"github.com/contractd/contractd/internal/testbed"
)

type firingAlert struct{ Labels, Annotations map[string]string }

func firing(address string) (alerts []firingAlert, err error) {
	response, err := http.Get("http://" + address + "/api/v2/alerts")
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	err = json.NewDecoder(response.Body).Decode(&alerts)
	return alerts, err
}

// startAlertmanager runs a real Alertmanager, on loopback and with clustering off.
func startAlertmanager(t *testing.T) service {
	var binary string
	for _, name := range []string{"alertmanager", "prometheus-alertmanager"} {
		if path, err := exec.LookPath(name); err == nil {
			binary = path
		}
	}
	if binary == "" {
		testbed.Missing(t, "Alertmanager")
	}

	dir := t.TempDir()
	address := testbed.FreeAddress(t)
	config := testbed.WriteFile(t, dir, "config.yml", "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
	ctx, stop := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, binary,
		"--config.file="+config,
		"--storage.path="+dir,
		"--web.listen-address="+address,
		"--cluster.listen-address=",
	)

	var output []byte
	exited := make(chan struct{})
	go func() {
		output, _ = cmd.CombinedOutput()
		close(exited)
	}()
	t.Cleanup(func() {
		stop()
		<-exited
	})

	testbed.Eventually(t, "Alertmanager to start", func() bool {
		select {
		case <-exited:
			t.Fatalf("Alertmanager exited:\n%s", output)
		default:
		}
		_, err := firing(address)
		return err == nil
	})

	firingNow := func() []firingAlert {
		alerts, err := firing(address)
		testbed.Must(t, err)
		return alerts
	}
	return service{
		address: address,
		entry:   func(address string) string { return fmt.Sprintf("{url: 'http://me:%s@%s'}", secret, address) },
		shown:   func() string { return fmt.Sprint(firingNow()) },
		open:    func() bool { return len(firingNow()) > 0 },
	}
}

func TestAlertmanagerClusterAndEscalation(t *testing.T) {
	first := startAlertmanager(t)
	second := startAlertmanager(t)
	m := opened()
	m.Incident.Severity = contract.Warn

	// A member that is down doesn't hold up the others.
	oneDown := fmt.Sprintf("url: ['http://%s', 'http://%s/']", testbed.FreeAddress(t), first.address)
	testbed.Must(t, configured(t, Alertmanager, oneDown).Send(t.Context(), m))

	m.Incident.Severity = contract.Error
	m.Incident.Escalated = true
	bothUp := fmt.Sprintf("url: ['http://%s', 'http://%s']", first.address, second.address)
	testbed.Must(t, configured(t, Alertmanager, bothUp).Refresh(t.Context(), []*incident.Incident{m.Incident}))

	for _, member := range []service{first, second} {
		alerts, _ := firing(member.address)
		if len(alerts) != 1 || alerts[0].Labels["severity"] != "error" || alerts[0].Labels["owner"] != "sales" {
			t.Errorf("want one alert, at the new severity: %v", alerts)
		}
	}
}
