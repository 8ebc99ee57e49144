package checks

import (
	"time"

	"github.com/contractd/contractd/internal/warehouse"
)

// toInstant places a warehouse's value in time. A value with no zone is read in the given one.
// A date is the start of its day, the one reading that can't hide stale data.
func toInstant(t warehouse.Time, zone *time.Location) time.Time {
	if t.Family == warehouse.Zoned {
		return t.UTC()
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UTC()
}

// fromInstant is the inverse of toInstant.
func fromInstant(at time.Time, family warehouse.Family, zone *time.Location) warehouse.Time {
	if family != warehouse.Zoned {
		_, offset := at.In(zone).Zone()
		at = at.Add(time.Duration(offset) * time.Second)
	}
	return warehouse.Time{Time: at.UTC(), Family: family}
}
