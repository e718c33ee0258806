package follow

import (
	"time"

	"github.com/golang/glog"

	"bole/common/redact"
	"bole/common/table"
)

const (
	// loggedSkips bounds the log lines for rows that are left out.
	loggedSkips = 100
	// unreadableLogInterval keeps a stream of changes with unreadable values from filling the log.
	unreadableLogInterval = time.Minute
)

// flaws remembers what was logged about rows and values that the index lacks.
type flaws struct {
	// skipped and unreadable are the counts of the last scan.
	skipped, unreadable int
	// changeLogged is when a change with an unreadable value was last logged.
	changeLogged time.Time
}

// noteFlaws logs what a scan found, unless the last one found as many.
func (s *session) noteFlaws(found table.Flaws) {
	if skipped := found.Skipped; len(skipped) != s.skipped && len(skipped) > 0 {
		glog.Warningf("%v: left out %d rows that have no usable key", s, len(skipped))
		for _, row := range skipped[:min(len(skipped), loggedSkips)] {
			glog.Warning(redact.Values(row.String()))
		}
	}
	if found.Unreadable.Count != s.unreadable {
		s.logUnreadable("the table", found.Unreadable)
	}
	s.skipped, s.unreadable = len(found.Skipped), found.Unreadable.Count
}

// noteChanged logs the unreadable values of changed rows, at most once per
// unreadableLogInterval. The next scan counts them all.
func (s *session) noteChanged(u table.Unreadable) {
	if u.Count > 0 && time.Since(s.changeLogged) > unreadableLogInterval {
		s.changeLogged = time.Now()
		s.logUnreadable("changed rows", u)
	}
}

func (s *session) logUnreadable(where string, u table.Unreadable) {
	if u.Count > 0 {
		glog.Warningf("%v: %d values in %s are not of their field's type, and count as unknown; for example, at %s: %s",
			s, u.Count, where, redact.Values(s.Collection.ShowKey(u.Key)), redact.Values(u.Cause))
	}
}
