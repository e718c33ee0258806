package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// reach says on which nodes a fault allows failures.
type reach int

const (
	nowhere reach = iota
	onVictim
	everywhere
)

// allowances is what a fault allows from its start until every replica is ready again.
type allowances struct {
	// searches and writes may get an honest error, and dropped ones no reply at all.
	searches, writes, dropped reach
	// behind lets answers be as of the fault's start or, with anyAge, of any time.
	behind reach
	anyAge bool
	// handover lets a write on any node get 202, while a share's lease in OpenSearch changes hands.
	handover bool

	victim int
	since  time.Time
}

func (e allowances) on(victim int, since time.Time) allowances {
	e.victim = victim
	if !e.anyAge {
		e.since = since
	}
	return e
}

func (e *allowances) covers(r reach, node int) bool {
	return r == everywhere || r == onVictim && node == e.victim
}

// kind is one sort of fault. cause returns once it has been undone.
type kind struct {
	name       string
	allowances allowances
	cause      func(context.Context, fault) error
}

// kinds takes the number of OpenSearch nodes.
func kinds(openSearch int) []kind {
	gone := allowances{dropped: onVictim}
	// Without a peer a node lacks one shard, and cannot tell that another copy is fresher.
	alone := allowances{searches: onVictim, writes: onVictim, behind: onVictim}
	noDatabase := allowances{writes: everywhere, behind: everywhere}
	// Of two faults either may leave a shard with only a saved copy, or with none.
	both := allowances{searches: everywhere, writes: everywhere, dropped: onVictim, behind: everywhere, anyAge: true}
	peers := func(f fault) []*link { return f.peerLinks(f.node) }
	database := func(f fault) []*link { return []*link{f.toDatabase[f.node]} }
	const inUse = "damaged in use"
	all := []kind{
		{"kill", gone, kill},
		{"SIGTERM", gone, terminate},
		{"damaged file", gone, damage},
		{inUse, allowances{}, damageInUse},
		// A call that was open when its caller froze has timed out by the time the caller wakes.
		{"freeze", allowances{searches: onVictim, writes: onVictim}, func(ctx context.Context, f fault) error { return f.freeze(ctx, f.node) }},
		{"peers cut", alone, sever(cut, peers)},
		{"peers silent", alone, sever(silent, peers)},
		{"one way silent", allowances{}, sever(silent, func(f fault) []*link { return []*link{f.toPeer[f.other][f.node]} })},
		{"database cut", allowances{writes: onVictim}, sever(cut, database)},
		{"database silent", allowances{writes: onVictim}, sever(silent, database)},
		{"all silent", alone, sever(silent, func(f fault) []*link { return append(peers(f), database(f)...) })},
		{"database restart", noDatabase, restartDatabase},
		{"two faults", both, twoFaults},
		{"new config by SIGHUP", allowances{}, reconfigure(hangUp)},
		{"new config by restart", gone, reconfigure(kill)},
	}
	if openSearch == 0 {
		return all
	}
	// The nodes then have no segments.
	all = slices.DeleteFunc(all, func(k kind) bool { return k.name == inUse })
	all = append(all, openSearchKinds(openSearch)...)
	for i := range all {
		e := &all[i].allowances
		e.handover = e.dropped == onVictim || e.writes == onVictim
	}
	return all
}

// fault holds every random choice, so that a seed gives the same faults whatever the timing.
type fault struct {
	*testbed
	node, other int
	length      time.Duration
	random      *rand.Rand
	calm        func(context.Context, time.Duration) error
}

func draw(c *clients, random *rand.Rand) fault {
	f := fault{testbed: c.testbed, calm: c.calm, node: random.IntN(nodes), random: rand.New(rand.NewPCG(random.Uint64(), 0))}
	f.other = (f.node + 1 + random.IntN(nodes-1)) % nodes
	f.length = time.Duration(200+random.IntN(2000)) * time.Millisecond
	// Some outlast the timeouts: 3 s for a peer, and 5 s for the database.
	if random.IntN(6) == 0 {
		f.length += 4 * time.Second
	}
	return f
}

func kill(ctx context.Context, f fault) error {
	f.kill(f.node)
	sleep(ctx, f.length)
	return f.start(f.node)
}

func terminate(ctx context.Context, f fault) error {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	if err := f.cluster.Nodes[f.node].Stop(ctx); err != nil {
		return err
	}
	f.ended(f.node)
	return f.start(f.node)
}

// damage removes, shortens or garbles one file of a node that it has killed.
func damage(_ context.Context, f fault) error {
	f.kill(f.node)
	var files []string
	err := filepath.WalkDir(filepath.Join(f.dir, fmt.Sprint("index", f.node), []string{"users", "candidates"}[f.random.IntN(2)]), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	if err == nil && files != nil {
		err = spoil(files[f.random.IntN(len(files))], f.random)
	}
	return errors.Join(err, f.start(f.node))
}

// damageInUse spoils a segment that a running node has saved.
func damageInUse(ctx context.Context, f fault) error {
	files, err := filepath.Glob(filepath.Join(f.dir, fmt.Sprint("index", f.node), "users", "*", "*.segment"))
	// The oldest segment of each shard is its largest, which is mapped.
	files = slices.CompactFunc(files, func(a, b string) bool { return filepath.Dir(a) == filepath.Dir(b) })
	if err == nil && files != nil {
		err = spoil(files[f.random.IntN(len(files))], f.random)
	}
	sleep(ctx, f.length)
	if errors.Is(err, fs.ErrNotExist) {
		// It was merged away meanwhile.
		return nil
	}
	return err
}

func spoil(path string, random *rand.Rand) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// Badger's logs are sparse, with their content at the start.
	at := random.Int64N(min(info.Size(), 64<<10) + 1)
	switch random.IntN(3) {
	case 0:
		return os.Remove(path)
	case 1:
		return os.Truncate(path, at)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(fmt.Append(nil, random.Uint64()), at)
	return errors.Join(err, file.Close())
}

func (f fault) freeze(ctx context.Context, node int) error {
	err := f.cluster.Nodes[node].Signal(syscall.SIGSTOP)
	sleep(ctx, f.length)
	return errors.Join(err, f.cluster.Nodes[node].Signal(syscall.SIGCONT))
}

// sever cuts or silences some links for the fault's duration. Bytes that a silent link held back then arrive, or are lost.
func sever(during flow, links func(fault) []*link) func(context.Context, fault) error {
	return func(ctx context.Context, f fault) error {
		for _, l := range links(f) {
			l.set(during)
		}
		sleep(ctx, f.length)
		lost := f.random.IntN(2) == 0
		for _, l := range links(f) {
			if lost {
				l.set(cut)
			}
			l.set(passing)
		}
		return nil
	}
}

func restartDatabase(ctx context.Context, f fault) error {
	if f.random.IntN(2) == 0 {
		f.database.Kill()
		sleep(ctx, f.length)
	}
	return f.database.Reboot()
}

// twoFaults restarts a node while a peer is frozen, or while the database is down.
func twoFaults(ctx context.Context, f fault) error {
	f.kill(f.node)
	if f.random.IntN(2) == 0 {
		return errors.Join(f.start(f.node), f.freeze(ctx, f.other))
	}
	// A node with no saved index would exit, which is right but ends the run.
	needed := filepath.Join("*", "manifest")
	if f.openSearch != nil {
		needed = "*.json"
	}
	for _, collection := range []string{"users", "candidates"} {
		if saved, _ := filepath.Glob(filepath.Join(f.dir, fmt.Sprint("index", f.node), collection, needed)); saved == nil {
			return f.start(f.node)
		}
	}
	f.database.Kill()
	err := f.start(f.node)
	sleep(ctx, f.length)
	return errors.Join(err, f.database.Reboot())
}
