package follow

import (
	"sync"
	"time"

	"bole/index/internal/changelog"
)

// maxWaiting bounds the keys that gather while the shard is busy. Past it, to
// compare the table is less work than to read each.
const maxWaiting = 2_000_000

// mail is all that has come since it was last taken.
type mail struct {
	// logged is the log's commits as one. heard is when the first that named anything came.
	logged changelog.Commit
	heard  time.Time
	// asked has the keys of Refresh calls, and waiters a channel for each call.
	asked    []uint64
	waiters  []chan<- error
	compared *comparison
	marks    []mark
}

// inbox takes mail without ever making the sender wait, so the log is read on
// during a long load and the server does not cut it off.
type inbox struct {
	mu   sync.Mutex
	mail mail
	// told is when the log last said anything.
	told time.Time
	// wake has a token when there is mail, and urgent when a caller waits for it.
	wake, urgent chan struct{}
}

func signal(tokens chan struct{}) {
	select {
	case tokens <- struct{}{}:
	default:
	}
}

func (in *inbox) put(change func(*mail)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change(&in.mail)
	signal(in.wake)
}

func (in *inbox) take() mail {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.mail
	in.mail = mail{}
	return taken
}

// times returns when the oldest change that has not been taken was heard of, and
// when the log last said anything. Either may be zero.
func (in *inbox) times() (oldest, told time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.mail.heard, in.told
}

func (in *inbox) log(commit changelog.Commit) {
	in.put(func(m *mail) {
		in.told = time.Now()
		all := &m.logged
		all.Add(commit)
		if all.Len() > maxWaiting {
			*all = changelog.Commit{Compare: "too many rows have changed to read them one by one", Position: all.Position, Current: all.Current}
		}
		if m.heard.IsZero() && (all.Len() > 0 || all.Compare != "") {
			m.heard = time.Now()
		}
	})
}

func (in *inbox) ask(keys []uint64) <-chan error {
	done := make(chan error, 1)
	in.put(func(m *mail) { m.asked, m.waiters = append(m.asked, keys...), append(m.waiters, done) })
	signal(in.urgent)
	return done
}

// refuse drops all mail. The next session hears it again from the log.
func (in *inbox) refuse(err error) { in.take().answer(err) }

func (m mail) answer(err error) {
	for _, waiter := range m.waiters {
		waiter <- err
	}
}
