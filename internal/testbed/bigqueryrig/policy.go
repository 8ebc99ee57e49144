package bigqueryrig

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	bq "google.golang.org/api/bigquery/v2"
	"google.golang.org/protobuf/proto"
)

const (
	fineGrainedGet = "datacatalog.categories.fineGrainedGet"
	maskedGet      = "bigquery.dataPolicies.maskedGet"
	driveGet       = "drive.files.get"
)

// seenBy matches what asSeen adds to a handle.
var seenBy = regexp.MustCompile(" as seen by [^`]*")

// rowPolicy shows its grantees the rows that meet its filter. A login that no policy names sees no rows.
type rowPolicy struct {
	id       string
	grantees []string
	filter   string
}

func (s *statement) createRowPolicy() error {
	s.result.statementType = "CREATE_ROW_ACCESS_POLICY"
	t, err := s.open(s.request, identifiers(s.tree.child("target_path")))
	if err != nil {
		return err
	}
	if err := s.may.needOnTable("bigquery.rowAccessPolicies.create", t.name); err != nil {
		return err
	}
	if t.meta.View != nil {
		return wrongType(t)
	}

	policy := rowPolicy{
		id:     strings.Join(identifiers(s.tree.child("name")), "."),
		filter: s.tree.child("filter_using").child("predicate").source(s.sql),
	}
	for _, grantee := range s.tree.child("grant_to").child("grantee_list").list("grantee_list") {
		policy.grantees = append(policy.grantees, strings.Trim(grantee.source(s.sql), `'"`))
	}
	if slices.ContainsFunc(t.policies, func(other rowPolicy) bool { return other.id == policy.id }) {
		return duplicate("Row access policy %s on table %s", policy.id, t.name)
	}
	if !s.dryRun {
		t.policies = append(t.policies, policy)
		s.renew(t)
	}
	return nil
}

// asSeen returns a table with the rows and values that the statement's login sees, under a handle of its own.
// Every mask here is the rule that gives NULL.
func (s *statement) asSeen(t *storedTable) (*storedTable, error) {
	var masked [][]int
	eachTagged(t.meta.Schema.Fields, nil, func(_ *bq.TableFieldSchema, place []int, tag string) {
		if !s.may(fineGrainedGet, tag) {
			masked = append(masked, place)
		}
	})
	if len(t.policies) == 0 && len(masked) == 0 {
		return t, nil
	}

	rows, err := s.visibleRows(t)
	if err != nil {
		return nil, err
	}
	seen := *t
	seen.handle = fmt.Sprint(t.handle, " as seen by ", s.account, masked)
	seen.rows = nil
	for _, row := range rows {
		cells := make([]node, len(row))
		for i, cell := range row {
			cells[i] = node{proto.Clone(cell.message.Interface()).ProtoReflect()}
		}
		for _, place := range masked {
			nullify(cells[place[0]], place[1:])
		}
		seen.rows = append(seen.rows, cells)
	}
	return &seen, nil
}

func (s *statement) visibleRows(t *storedTable) ([][]node, error) {
	if len(t.policies) == 0 {
		return t.rows, nil
	}

	isLogin := func(grantee string) bool {
		_, email, _ := strings.Cut(grantee, ":")
		return email == s.account || grantee == "allAuthenticatedUsers"
	}
	condition := "FALSE"
	for _, policy := range t.policies {
		if slices.ContainsFunc(policy.grantees, isLogin) {
			condition += " OR (" + policy.filter + ")"
		}
	}
	var columns []string
	for _, column := range t.columns() {
		columns = append(columns, quote(column.Name))
	}
	catalog, err := s.catalog(map[string]*storedTable{t.handle: t})
	if err != nil {
		return nil, err
	}
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(columns, ", "), quote(t.handle), condition)
	return s.engine.rows(sql, catalog)
}

// eachTagged visits each field that has a policy tag or a data policy. Its place is its index at each level.
func eachTagged(
	fields []*bq.TableFieldSchema, above []int, visit func(field *bq.TableFieldSchema, place []int, tag string),
) {
	for i, field := range fields {
		place := append(slices.Clone(above), i)
		if field.PolicyTags != nil {
			visit(field, place, field.PolicyTags.Names[0])
		}
		for _, policy := range field.DataPolicies {
			visit(field, place, policy.Name)
		}
		eachTagged(field.Fields, place, visit)
	}
}

// nullify clears the field at a place below a value, in each element if the value is an array.
func nullify(value node, place []int) {
	switch {
	case len(place) == 0:
		proto.Reset(value.message.Interface())
	case variant(value) == "array_value":
		for _, element := range elements(value) {
			nullify(element, place)
		}
	case !isNull(value):
		nullify(members(value)[place[0]], place[1:])
	}
}

// protect refuses a read of columns or files that the login may not see, and records that a mask applied.
func (s *statement) protect(t *storedTable, columns []int) (err error) {
	if external := t.meta.ExternalDataConfiguration; external != nil && external.SourceFormat == "GOOGLE_SHEETS" {
		if !s.may(driveGet, external.SourceUris[0]) {
			return denied("BigQuery BigQuery: Permission denied while getting Drive credentials.")
		}
	}

	eachTagged(t.meta.Schema.Fields, nil, func(field *bq.TableFieldSchema, place []int, tag string) {
		switch {
		case !slices.Contains(columns, place[0]) || s.may(fineGrainedGet, tag):
		case s.may(maskedGet, tag):
			s.result.masked = true
		default:
			err = denied("BigQuery BigQuery: User has neither fine-grained reader nor masked get permission to get "+
				"data protected by policy tag %q on column %s.%s.%s.", tag, t.name.dataset, t.name.table, field.Name)
		}
	})
	return err
}
