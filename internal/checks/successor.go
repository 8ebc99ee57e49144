package checks

import "slices"

// A check's id changes when its contract is edited, or when contractd comes to read the contract differently.
// The incident then holds an id that no check has, and any check may be the one that took its place.

// lostFailure returns the trouble that stands for all the broken checks of an incident that a suite no longer has.
// isLost is false if there are none.
func (h History) lostFailure(suite *Suite) (lost Trouble, isLost bool) {
	for id, trouble := range h.Troubles {
		hasID := func(c Check) bool { return c.ID == id }
		if !trouble.InIncident || !trouble.Broken || slices.ContainsFunc(suite.All(), hasID) {
			continue
		}
		if isLost {
			trouble.Window = Widest(trouble.Window, lost.Window)
		}
		lost = trouble
		isLost = true
	}
	return lost, isLost
}

// MayInherit reports whether a check may have taken the place of a broken one that its suite no longer has.
// Such a check must look at the rows that failed, and its pass on an empty table proves nothing.
func (h History) MayInherit(suite *Suite, checkID string) bool {
	_, isLost := h.lostFailure(suite)
	return isLost && h.mayBeNew(checkID)
}

// mayBeNew is false for a check that is broken itself, or is known to have passed.
func (h History) mayBeNew(checkID string) bool {
	trouble, hasTrouble := h.Troubles[checkID]
	_, hasRunInWindow := h.Memory.SeenUntil[checkID]
	return !trouble.Broken && (hasTrouble || !hasRunInWindow)
}

// withSuccessors returns a history in which each check that may inherit a trouble has it.
func (h History) withSuccessors(suite *Suite) History {
	lost, isLost := h.lostFailure(suite)
	if !isLost {
		return h
	}

	troubles := map[string]Trouble{}
	for _, check := range suite.Checks {
		trouble := h.Troubles[check.ID]
		if h.mayBeNew(check.ID) {
			trouble.Broken = true
			trouble.Window = lost.Window
			trouble.Inherited = true
		}
		troubles[check.ID] = trouble
	}
	h.Troubles = troubles
	return h
}
