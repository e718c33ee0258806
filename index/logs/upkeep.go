package logs

import (
	"context"
	"errors"
	"time"

	"github.com/golang/glog"

	"bole/index/logs/internal/scan"
)

type streamDay struct{ stream, day string }

// Days that were pushed to are tidied every tidyInterval, and the whole store is gone through every sweepInterval.
const tidyInterval, sweepInterval = 2 * time.Second, time.Hour

// Run merges small parts, and removes old days and downloads, until ctx ends.
func (l *Logs) Run(ctx context.Context) {
	tidies, sweeps := time.Tick(tidyInterval), time.Tick(sweepInterval)
	for work, logged := l.sweep, ""; ctx.Err() == nil; {
		if err := work(ctx); err != nil && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			glog.Warningf("the log store %s: %v", l.store.Files, err)
		}
		select {
		case <-ctx.Done():
		case <-tidies:
			work = l.tidyTouched
		case <-sweeps:
			work = l.sweep
		case <-l.configured:
			work = l.sweep
		}
	}
}

func (l *Logs) tidyTouched(ctx context.Context) (err error) {
	defer scan.Recover(&err)
	for key := range l.touched.Range {
		l.touched.Delete(key)
		if at, ok := key.(streamDay); ok {
			err = errors.Join(err, l.store.Tidy(ctx, at.stream, at.day, false))
		}
	}
	return err
}

func (l *Logs) sweep(ctx context.Context) (err error) {
	defer scan.Recover(&err)
	// A folder without an id is not a store, whatever is in it.
	if id, err := l.store.ID(ctx, ""); err != nil || id == "" {
		return err
	}
	l.store.Files.Sweep()
	streams, err := l.store.Streams(ctx)
	for _, stream := range streams {
		err = errors.Join(err, l.sweepStream(ctx, stream), l.expireDownloads(ctx, stream))
	}
	return err
}

func (l *Logs) sweepStream(ctx context.Context, stream string) error {
	settings, peers := l.settings.Load(), l.peers()
	now, keep := time.Now().In(settings.Zone), settings.Streams[stream].KeepDays
	days, err := l.store.Days(ctx, stream)
	for _, day := range days {
		switch peer := peers[preferred(day, len(peers))]; {
		case keep > 0 && day < now.AddDate(0, 0, -keep).Format(time.DateOnly):
			glog.Infof("the logs of %s drop %s, since keep_days is %d", stream, day, keep)
			err = errors.Join(err, l.store.Drop(ctx, stream, day))
		case (peer == nil || peer.Avoided()) && l.store.Untidy(ctx, stream, day):
			err = errors.Join(err, l.store.Tidy(ctx, stream, day, day < now.Format(time.DateOnly)))
		}
	}
	return err
}
