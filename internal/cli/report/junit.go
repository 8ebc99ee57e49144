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

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	Seconds float64  `xml:"time,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	// Table names the schema too.
	Table string `xml:"package,attr,omitempty"`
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
	root := junitReport{Name: "contractd", Seconds: run.FinishedAt.Sub(run.StartedAt).Seconds()}
	var suite *junitSuite
	for _, result := range run.Results {
		name := result.Warehouse + "." + result.Contract
		if suite == nil || suite.Name != name {
			suite = &junitSuite{Name: name, Table: result.Table}
			root.Suites = append(root.Suites, suite)
		}
		suite.Cases = append(suite.Cases, newJUnitCase(result, name))
		suite.add(result.Status)
		root.add(result.Status)
	}
	root.addGaps(run.Gaps)

	text, err := xml.MarshalIndent(root, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}

// addGaps adds an error for each gap, so that the report is red whenever the exit code is.
func (r *junitReport) addGaps(gaps []string) {
	if len(gaps) == 0 {
		return
	}
	suite := &junitSuite{Name: r.Name}
	for _, gap := range gaps {
		suite.Cases = append(suite.Cases, junitCase{Name: gap, Class: r.Name, Error: &junitMessage{Message: gap}})
		suite.add(checks.StatusError)
		r.add(checks.StatusError)
	}
	r.Suites = append(r.Suites, suite)
}

func newJUnitCase(result checks.Result, class string) junitCase {
	c := junitCase{Name: result.Description, Class: class}
	message := &junitMessage{Message: result.Message, Text: result.Query}
	switch result.Status {
	case checks.StatusFail:
		c.Failure = message
	case checks.StatusError:
		c.Error = message
	case checks.StatusUntestable:
		c.Skipped = message
	default:
		c.Output = strings.TrimSpace(string(result.Status) + ": " + result.Message + "\n" + result.Query)
	}
	return c
}
