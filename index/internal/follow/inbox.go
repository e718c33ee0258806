package follow

import (
	"sync"
	"time"

	"bole/common/schema"
	"bole/index/internal/changelog"
)

// messages is all the work that has arrived since the last round.
type messages struct {
	// logged merges the log's commits. receivedAt is when the first that changed anything arrived.
	logged     changelog.Commit
	receivedAt time.Time
	// refreshKeys has the keys of Refresh calls, and waiters a channel for each call.
	refreshKeys []schema.Key
	waiters     []chan<- error
	compared    *comparison
	marks       []mark
}

// inbox queues messages without blocking the sender. The log is therefore still
// read during a long load, and the server does not drop the connection.
type inbox struct {
	mu       sync.Mutex
	messages messages
	// lastEventAt is when the last commit or heartbeat arrived.
	lastEventAt time.Time
	// wake is signalled for any message, and urgent when a Refresh call waits.
	wake, urgent chan struct{}
}

func signal(tokens chan struct{}) {
	select {
	case tokens <- struct{}{}:
	default:
	}
}

func (in *inbox) put(change func(*messages)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change(&in.messages)
	signal(in.wake)
}

func (in *inbox) take() messages {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.messages
	in.messages = messages{}
	return taken
}

// times returns when the oldest queued change arrived, and when the last commit or
// heartbeat did. Either may be zero.
func (in *inbox) times() (oldest, lastEventAt time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.messages.receivedAt, in.lastEventAt
}

func (in *inbox) log(commit changelog.Commit) {
	in.put(func(m *messages) {
		in.lastEventAt = time.Now()
		all := &m.logged
		all.Add(commit)
		all.Bound()
		if m.receivedAt.IsZero() && (all.Len() > 0 || all.Compare != "") {
			m.receivedAt = time.Now()
		}
	})
}

func (in *inbox) refresh(keys []schema.Key) <-chan error {
	done := make(chan error, 1)
	in.put(func(m *messages) { m.refreshKeys, m.waiters = append(m.refreshKeys, keys...), append(m.waiters, done) })
	signal(in.urgent)
	return done
}

// fail drops all messages, and gives err to the waiting Refresh calls. The next
// session reads the dropped commits from the log again.
func (in *inbox) fail(err error) { in.take().answer(err) }

func (m messages) answer(err error) {
	for _, waiter := range m.waiters {
		waiter <- err
	}
}
