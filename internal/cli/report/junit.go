package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/contractd/contractd/internal/checks"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(status checks.Status) {
	c.Tests++
	switch status {
	case checks.StatusFail:
		c.Failures++
	case checks.StatusError:
		c.Errors++
	case checks.StatusUntestable:
		c.Skipped++
	}
}

// JUnit writes a run for CI systems. As with the exit code, a warning passes.
func JUnit(w io.Writer, run Run) error {
	root := struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		Seconds float64  `xml:"time,attr"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}{Name: "contractd", Seconds: run.FinishedAt.Sub(run.StartedAt).Seconds()}
	for _, r := range run.Results {
		name := r.Warehouse + "." + r.Contract
		if len(root.Suites) == 0 || root.Suites[len(root.Suites)-1].Name != name {
			root.Suites = append(root.Suites, &junitSuite{Name: name})
		}
		c, message := junitCase{Name: r.Description, Class: name}, &junitMessage{Message: r.Message, Text: r.Query}
		switch r.Status {
		case checks.StatusFail:
			c.Failure = message
		case checks.StatusError:
			c.Error = message
		case checks.StatusUntestable:
			c.Skipped = message
		default:
			c.Output = strings.TrimSpace(string(r.Status) + ": " + r.Message + "\n" + r.Query)
		}
		suite := root.Suites[len(root.Suites)-1]
		suite.Cases = append(suite.Cases, c)
		suite.add(r.Status)
		root.add(r.Status)
	}
	text, err := xml.MarshalIndent(root, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
