package bigqueryrig

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	megabyte    = 1 << 20
	minimumBill = 10 * megabyte
	// MaxScans is how often one query may mention tables, with its views expanded, before it is too complex to plan.
	// BigQuery publishes no number.
	MaxScans = 100
)

// meter works out what a query reads, and applies the planning limit, the partition-filter rule, the cache and the cap.
func (s *statement) meter(query node, outputs []node) error {
	reads := traceReads(query, outputs, s.used)
	if err := reads.refusal(); err != nil {
		return err
	}
	for t := range reads.cells {
		if err := s.protect(t, reads.columns[t]); err != nil {
			return err
		}
		s.result.referenced = append(s.result.referenced, t.name)
		s.result.rowSecurity = s.result.rowSecurity || len(t.policies) > 0
		s.result.bytesProcessed += reads.bytes(t)
	}
	slices.SortFunc(s.result.referenced, func(a, b tableName) int { return strings.Compare(a.String(), b.String()) })

	s.result.cacheKey = s.cacheKey()
	if s.result.cacheKey != "" && s.isCached != nil && s.isCached(s.result.cacheKey) {
		s.result.cacheHit = true
		s.result.bytesProcessed = 0
	}
	if s.dryRun || s.result.bytesProcessed == 0 {
		return nil
	}

	roundedUp := (s.result.bytesProcessed + megabyte - 1) / megabyte * megabyte
	bill := max(roundedUp, minimumBill*int64(len(reads.cells)))
	if s.maximumBytesBilled > 0 && bill > s.maximumBytesBilled {
		message := fmt.Sprintf("Query exceeded limit for bytes billed: %d. %d or higher required.",
			s.maximumBytesBilled, bill)
		return &apiError{http.StatusBadRequest, "bytesBilledLimitExceeded", message}
	}
	s.result.bytesBilled = bill
	return nil
}

// refusal is why a query can't be planned, or nil.
func (r *reads) refusal() error {
	if r.scans > MaxScans {
		return &apiError{http.StatusBadRequest, "resourcesExceeded", "Resources exceeded during query execution: " +
			"Not enough resources for query planning - too many subqueries or query is too complex."}
	}
	if t := r.unfiltered; t != nil {
		return invalidQuery("Cannot query over table '%s.%s.%s' without a filter over column(s) '%s' "+
			"that can be used for partition elimination",
			t.name.project, t.name.dataset, t.name.table, strings.Join(t.partitionColumns(), "', '"))
	}
	return nil
}

// bytes is the size of what is read of a table. Pseudo-columns are free.
// If a test has edited the table's NumBytes, every value grows in proportion.
func (r *reads) bytes(t *storedTable) int64 {
	var read, stored int64
	for at := range r.cells[t] {
		if at.column < len(t.meta.Schema.Fields) {
			read += logicalSize(t.rows[at.row][at.column])
		}
	}
	for index := range t.meta.Schema.Fields {
		stored += t.columnBytes(index)
	}
	return read * max(1, t.meta.NumBytes/max(1, stored))
}

var varyingFunction = regexp.MustCompile(`(?i)\b(current_\w+|session_user|rand|generate_uuid)\b`)

// cacheKey is the same for two queries if the cache may answer one with the other's result. It is "" if none is kept.
func (s *statement) cacheKey() string {
	if s.result.statementType != "SELECT" || s.result.rowSecurity || varyingFunction.MatchString(s.bound) {
		return ""
	}
	for _, t := range s.used {
		if t.meta.StreamingBuffer != nil || t.meta.Type == "EXTERNAL" || strings.Contains(t.name.table, "*") {
			return ""
		}
	}
	// The bound text has the views' definitions, and names that change with each write. A grant changes nothing.
	return seenBy.ReplaceAllString(s.bound, "")
}

// hasCached reports whether an earlier job left a result for a job to use. Results are kept by account and project.
func (r *Rig) hasCached(j *job, key string) bool {
	if use := j.config.Query.UseQueryCache; use != nil && !*use {
		return false
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.jobs, func(earlier *job) bool {
		hasSameOwner := earlier.Account == j.Account && earlier.Project == j.Project
		return hasSameOwner && !earlier.DryRun && earlier.result.cacheKey == key
	})
	if i >= 0 {
		j.cachedRows = r.jobs[i].result.rows
	}
	return i >= 0
}
