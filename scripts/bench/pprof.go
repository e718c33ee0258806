package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"bole/common/testkit/proctest"
)

// profileSeconds gives about a thousand samples on two cores.
const profileSeconds = 6

// profile writes each node's CPU profile under each load in turn, and then its heap profile.
// It does nothing unless the nodes serve profiles.
func (b *bole) profile(ctx context.Context, o options, names []string, trials []*trial) error {
	if b.pprof == nil {
		return nil
	}
	if err := os.MkdirAll(o.pprof, 0o755); err != nil {
		return err
	}
	for i, t := range trials {
		progress("profiling " + names[i])
		name := strings.Join(strings.FieldsFunc(names[i], func(r rune) bool { return !unicode.IsLetter(r) }), "-")
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error {
			_, err := t.load.runFor(ctx, o.connections, 0, profileSeconds*time.Second)
			return err
		})
		group.Go(func() error {
			return b.saveProfiles(ctx, fmt.Sprint("profile?seconds=", profileSeconds), filepath.Join(o.pprof, name))
		})
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return b.saveProfiles(ctx, "heap?gc=1", filepath.Join(o.pprof, "heap"))
}

func (b *bole) saveProfiles(ctx context.Context, route, prefix string) error {
	var group errgroup.Group
	for node, address := range b.pprof {
		group.Go(func() error {
			reply, err := proctest.Get(ctx, "http://"+address+"/debug/pprof/"+route)
			if err != nil {
				return err
			}
			if reply.Status != http.StatusOK {
				return fmt.Errorf("node %d: %s: status %d: %s", node, route, reply.Status, reply.Body)
			}
			return os.WriteFile(fmt.Sprintf("%s.%d.pprof", prefix, node), reply.Body, 0o644)
		})
	}
	return group.Wait()
}
