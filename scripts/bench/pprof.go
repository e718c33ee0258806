package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"bole/common/testkit/proctest"
)

const (
	// profileSeconds gives about a thousand samples on two cores.
	profileSeconds = 6
	// sliceSeconds is short beside a load, and long beside the time that writing a profile takes.
	sliceSeconds = 3
)

// profile writes each node's CPU profile under each load in turn, and then its heap profile.
// It does nothing unless the nodes serve profiles.
func (b *bole) profile(ctx context.Context, o options, names []string, trials []*trial) error {
	if b.pprof == nil {
		return nil
	}
	if err := os.MkdirAll(b.pprofFolder, 0o755); err != nil {
		return err
	}
	for i, t := range trials {
		progress(b.at.name + ": profiling " + names[i])
		name := strings.Join(strings.FieldsFunc(names[i], func(r rune) bool { return !unicode.IsLetter(r) }), "-")
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error {
			_, err := t.load.runFor(ctx, o.connections, 0, profileSeconds*time.Second)
			return err
		})
		group.Go(func() error {
			return b.saveProfiles(ctx, fmt.Sprint("profile?seconds=", profileSeconds), filepath.Join(b.pprofFolder, name))
		})
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return b.saveProfiles(ctx, "heap?gc=1", filepath.Join(b.pprofFolder, "heap"))
}

// profileDuring runs work, and meanwhile writes each node's CPU profiles as NAME.SLICE.NODE.pprof, if the nodes serve them.
// A profile's length is fixed when it begins, so they come in slices, and the last, unfinished one is lost.
func (b *bole) profileDuring(ctx context.Context, name string, work func() error) error {
	if b.pprof == nil {
		return work()
	}
	prefix := filepath.Join(b.pprofFolder, name)
	stale, _ := fs.Glob(os.DirFS(b.pprofFolder), name+".*.pprof")
	err := os.MkdirAll(b.pprofFolder, 0o755)
	for _, file := range stale {
		err = errors.Join(err, os.Remove(filepath.Join(b.pprofFolder, file)))
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var recording sync.WaitGroup
	defer recording.Wait()
	defer cancel()
	recording.Go(func() {
		for slice := 0; ctx.Err() == nil; slice++ {
			if b.saveProfiles(ctx, fmt.Sprint("profile?seconds=", sliceSeconds), fmt.Sprint(prefix, ".", slice)) != nil {
				time.Sleep(50 * time.Millisecond) // The work may start the nodes, which do not listen yet.
			}
		}
	})
	return work()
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
