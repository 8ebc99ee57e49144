package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	rest "google.golang.org/api/bigquery/v2"

	"github.com/contractd/contractd/internal/contract"
	"github.com/contractd/contractd/internal/warehouse"
)

// visibility comes from the job, which knows of policies beneath views too, and needs no further grant to tell.
// The requests that it makes are free, and only make a policy's remedy and columns more exact.
func (c *conn) visibility(ctx context.Context, sql string, job *rest.Job) (found warehouse.Visibility) {
	member := c.member(job.UserEmail)
	if isUnderRowPolicy(job) {
		found.AddPolicy(c.rowPolicy(ctx, tablesRead(job), member))
	}
	if s := job.Statistics.DataMaskingStatistics; s != nil && s.DataMaskingApplied {
		found.AddPolicy(c.appliedMask(ctx, sql, tablesRead(job), member))
	}
	return found
}

// maxListedTables is where a job's list of tables may be cut short.
const maxListedTables = 50

// tablesRead returns the tables that a job read, also through views.
func tablesRead(job *rest.Job) (paths []warehouse.Path) {
	if job.Statistics.Query == nil {
		return nil
	}
	for _, table := range job.Statistics.Query.ReferencedTables {
		paths = append(paths, warehouse.Path{table.ProjectId, table.DatasetId, table.TableId})
	}
	return paths
}

// rowPolicy describes the row policy of a job that read some tables. It writes a grant only for a table that is known
// to have a policy, because a table's first policy hides every row from everyone else.
func (c *conn) rowPolicy(ctx context.Context, read []warehouse.Path, member string) warehouse.Policy {
	policy := warehouse.Policy{Kind: warehouse.HidesRows, Remedy: "give this login a row access policy for every row"}
	for _, path := range read {
		if len(read) == 1 || c.isKnownToHaveRowPolicy(ctx, path) {
			policy.Grants = append(policy.Grants, c.allRowsGrant(path, member))
		}
	}
	if len(policy.Grants) == 0 {
		policy.Remedy = "add a row access policy with FILTER USING (TRUE) for " + member +
			" to each table that is read and already has a policy"
	}
	return policy
}

// isKnownToHaveRowPolicy asks a dry run, since a data viewer may not list a table's policies.
func (c *conn) isKnownToHaveRowPolicy(ctx context.Context, path warehouse.Path) bool {
	job, err := c.tryReading(ctx, path)
	return err == nil && isUnderRowPolicy(job)
}

var notInPolicyName = regexp.MustCompile(`\W+`)

func (c *conn) allRowsGrant(table warehouse.Path, member string) string {
	// Each login has a policy of its own name, so that one's grant doesn't clash with another's.
	account, _, _ := strings.Cut(member[strings.Index(member, ":")+1:], "@")
	name := "contractd_" + notInPolicyName.ReplaceAllString(account, "_")
	return fmt.Sprintf("CREATE ROW ACCESS POLICY %s ON %s GRANT TO (%s) FILTER USING (TRUE);",
		name, c.dialect.Quote(table.String()), c.dialect.Literal(member))
}

// masks returns a policy for each policy tag of a schema, and one for the columns that are protected in other ways.
func masks(fields []*rest.TableFieldSchema, member string) (policies []warehouse.Policy) {
	columnsByTag := map[string][]string{}
	addProtected(columnsByTag, fields, "")
	for _, tag := range slices.Sorted(maps.Keys(columnsByTag)) {
		columns := columnsByTag[tag]
		policy := warehouse.Policy{
			Kind:    warehouse.MasksValues,
			Columns: columns,
			Remedy:  "add " + member + " to a raw data access policy on " + strings.Join(columns, ", "),
		}
		if tag != "" {
			policy.Remedy = "make this login a Fine-Grained Reader of " + strings.Join(columns, ", ")
			policy.Grants = []string{fineGrainedGrant(tag, member)}
		}
		policies = append(policies, policy)
	}
	return policies
}

// addProtected files each protected field under its policy tag, or under "" if it has none.
func addProtected(columnsByTag map[string][]string, fields []*rest.TableFieldSchema, prefix string) {
	for _, field := range fields {
		name := prefix + field.Name
		if field.PolicyTags != nil {
			for _, tag := range field.PolicyTags.Names {
				columnsByTag[tag] = append(columnsByTag[tag], name)
			}
		}
		if hasDataPolicy(field) {
			columnsByTag[""] = append(columnsByTag[""], name)
		}
		addProtected(columnsByTag, field.Fields, name+".")
	}
}

func hasDataPolicy(field *rest.TableFieldSchema) bool {
	isListed := field.DataPolicyList != nil && len(field.DataPolicyList.DataPolicies) > 0
	isGoverned := field.DataGovernanceTagsInfo != nil && len(field.DataGovernanceTagsInfo.DataGovernanceTags) > 0
	return len(field.DataPolicies) > 0 || isListed || isGoverned
}

var policyTagName = regexp.MustCompile(`^projects/(.+)/locations/(.+)/taxonomies/(.+)/policyTags/(.+)$`)

func fineGrainedGrant(tag, member string) string {
	arguments := policyTagName.ReplaceAllString(tag, "$4 --taxonomy=$3 --location=$2 --project=$1")
	return fmt.Sprintf("gcloud data-catalog taxonomies policy-tags add-iam-policy-binding %s --member=%s "+
		"--role=roles/datacatalog.categoryFineGrainedReader", arguments, member)
}

// appliedMask describes the mask of a job that read some tables. It lists columns only if the statement read nothing
// but those tables, by their own names: a view may show a masked column under any name.
func (c *conn) appliedMask(ctx context.Context, sql string, read []warehouse.Path, member string) warehouse.Policy {
	policy := warehouse.Policy{Kind: warehouse.MasksValues}
	var remedies []string
	var described []warehouse.Path
	for _, path := range read {
		metadata, _ := c.readMetadata(ctx, path)
		if metadata == nil || metadata.View != nil || metadata.MaterializedView != nil {
			continue
		}
		described = append(described, path)
		for _, mask := range masks(fieldsOf(metadata), member) {
			policy.Columns = append(policy.Columns, mask.Columns...)
			policy.Grants = contract.Union(policy.Grants, mask.Grants)
			remedies = append(remedies, mask.Remedy+" in "+path.String())
		}
	}

	if !c.readsOnly(sql, described) {
		policy.Columns = nil
	}
	policy.Remedy = cmp.Or(strings.Join(remedies, "; "),
		"make "+member+" a Fine-Grained Reader of the masked columns that are read")
	return policy
}

// readsOnly reports whether each FROM and JOIN of a statement is followed by one of some tables, a subquery or UNNEST.
func (c *conn) readsOnly(sql string, tables []warehouse.Path) bool {
	for _, path := range tables {
		sql = strings.ReplaceAll(sql, c.dialect.QuotePath(path), "()")
	}
	tokens, err := c.dialect.Tokens(sql)
	for i := 1; i < len(tokens); i++ {
		isSource := tokens[i-1].Is("FROM") || tokens[i-1].Is("JOIN")
		if isSource && !tokens[i].Is("(") && !tokens[i].Is("UNNEST") {
			return false
		}
	}
	return err == nil
}

// mayBeCachedUnderMask reports whether a job's answer came from the cache, and may have been masked when it was made.
// Such a job need not say so, and a new grant doesn't clear the cache. No answer is cached under a row policy.
func (c *conn) mayBeCachedUnderMask(ctx context.Context, sql string, job *rest.Job) bool {
	if job.Statistics.Query == nil || !job.Statistics.Query.CacheHit {
		return false
	}

	// A job that was answered from the cache lists no tables.
	planned, err := c.dryRun(ctx, sql)
	if err != nil || isUnderRowPolicy(planned) || len(tablesRead(planned)) >= maxListedTables {
		return true
	}
	return slices.ContainsFunc(tablesRead(planned), func(path warehouse.Path) bool {
		metadata, _ := c.readMetadata(ctx, path)
		return metadata == nil || len(masks(fieldsOf(metadata), "")) > 0
	})
}
