// Package follow fills a shard from its slice of the SQL table.
package follow

import (
	"context"
	"errors"
	"time"

	"github.com/golang/glog"

	"bole/common/table"
	"bole/index/internal/shard"
)

// loggedSkips bounds the log lines for rows without a usable key.
const loggedSkips = 100

// Load reads the whole slice into the shard, and lets searches begin.
func Load(ctx context.Context, source *table.Table, slice table.Slice, target *shard.Shard) error {
	began, update := time.Now(), target.Update()
	skipped, err := source.Scan(ctx, slice, update.Put)
	if err := errors.Join(err, update.Commit()); err != nil {
		return err
	}
	for _, row := range skipped[:min(len(skipped), loggedSkips)] {
		glog.Warningf("left out the row with id %d: %s", row.Row, row.Cause)
	}
	if err := target.MarkWhole(); err != nil {
		return err
	}
	glog.Infof("shard %d of %d: loaded %d records in %v, left out %d rows",
		slice.Shard, slice.Of, target.Len(), time.Since(began).Round(time.Millisecond), len(skipped))
	return nil
}
