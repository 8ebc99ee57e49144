package scheduler

// Turns decides which run may test a table. Runs take turns at each table on its own, in the order in which they
// asked. So a table never overlaps itself, no table waits for another, and no run waits for ever.
// It is not safe for concurrent use.
type Turns[Run any] struct {
	// lines has each busy table's runs: the one whose turn it is, and then those that wait.
	lines map[string][]Run
}

// Ask puts a run in line for a table, and reports whether its turn begins at once.
func (t *Turns[Run]) Ask(table string, run Run) bool {
	if t.lines == nil {
		t.lines = map[string][]Run{}
	}
	t.lines[table] = append(t.lines[table], run)
	return len(t.lines[table]) == 1
}

// End ends the present turn at a table. It returns the run whose turn begins, if one was waiting.
func (t *Turns[Run]) End(table string) (next Run, wasWaiting bool) {
	waiting := t.lines[table][1:]
	if len(waiting) == 0 {
		delete(t.lines, table)
		return next, false
	}
	t.lines[table] = waiting
	return waiting[0], true
}
