package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/warehouse"
)

// member writes the login as IAM does. email is what a job said of its user, or "".
func (c *conn) member(email string) string {
	email = cmp.Or(email, c.login.account())
	switch {
	case email == "":
		return "serviceAccount:EMAIL"
	case strings.HasPrefix(email, "principal:"):
		return email
	case strings.HasSuffix(email, ".gserviceaccount.com"):
		return "serviceAccount:" + email
	}
	return "user:" + email
}

func (c *conn) Login(ctx context.Context) (warehouse.Login, error) {
	job, err := c.dryRun(ctx, "SELECT 1")
	account := c.login.account()
	if err == nil {
		account = cmp.Or(job.UserEmail, account)
	}

	member := c.member(account)
	login := warehouse.Login{
		Identity: cmp.Or(account, "an account whose name is not known") + ", billing " + c.billingProject,
		Grants: func(table warehouse.Path) []string {
			// Grants is called after Login has returned. retry_for bounds its requests.
			return c.grantsToRead(context.WithoutCancel(ctx), table, member)
		},
	}
	if isJobDenied(err) {
		login.Problem = "it may not run jobs in " + c.billingProject
		const command = "gcloud projects add-iam-policy-binding %s --member=%s --role=roles/bigquery.jobUser"
		login.Remedy = []string{fmt.Sprintf(command, c.billingProject, member)}
		return login, nil
	}
	return login, err
}

// deniedDataset matches the project and dataset of the table that a denial names. A project may start with a domain.
var deniedDataset = regexp.MustCompile(`Access Denied: (?:Table|Dataset) ((?:[\w.-]+:)?[\w-]+):(\w+)[.:]`)

// grantsToRead returns the grant for what BigQuery refuses, which for a view may be a table beneath it.
// It returns none if no dataset is at fault, and the denial's own remedy then applies.
func (c *conn) grantsToRead(ctx context.Context, table warehouse.Path, member string) []string {
	_, err := c.tryReading(ctx, table)
	if err == nil {
		return nil
	}
	match := deniedDataset.FindStringSubmatch(err.Error())
	if match == nil {
		return nil
	}

	// The grant is on the dataset, since a grant on a table is lost when dbt replaces the table.
	dataset := c.dialect.Quote(match[1] + "." + match[2])
	grantee := c.dialect.Literal(member)
	return []string{fmt.Sprintf("GRANT `roles/bigquery.dataViewer` ON SCHEMA %s TO %s;", dataset, grantee)}
}

// denialRemedy says what mends an access denial.
func (c *conn) denialRemedy(message string) string {
	switch {
	case strings.Contains(message, "Drive"):
		return "share the Drive file with " + cmp.Or(c.login.account(), "this login") +
			", and let the login have the scope " + driveScope
	case strings.Contains(message, "policy tag"):
		return "grant " + c.member("") + " roles/datacatalog.categoryFineGrainedReader on that policy tag"
	}
	return "contractd doctor prints the grants"
}

// tryReading makes a dry run of a query that reads a table's rows, and none of its columns.
func (c *conn) tryReading(ctx context.Context, path warehouse.Path) (*rest.Job, error) {
	metadata, err := c.readMetadata(ctx, path)
	if err != nil {
		return nil, err
	}
	table := &warehouse.Table{Path: path}
	if metadata != nil {
		c.applyMetadata(table, metadata)
	}
	return c.dryRun(ctx, "SELECT 1 "+c.dialect.From(table, "t"))
}
