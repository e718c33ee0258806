package serve

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/golang/glog"

	"bole/common/config"
	"bole/common/query"
	"bole/common/table"
	"bole/index"
)

// reloadRetry is the pause before a config is tried again that could not be checked against the database.
const reloadRetry = time.Second

// reloader gives a running node its config, and makes the parser of queries that goes with it.
type reloader struct {
	path string
	// scratch is the folder that jieba is loaded through.
	scratch string
	node    *index.Node

	parser atomic.Pointer[query.Parser]
	cutter query.Cutter
	words  []string
}

// cutterFor loads jieba only if the words have changed.
func (r *reloader) cutterFor(settings *config.Config) (query.Cutter, error) {
	if r.cutter != nil && slices.Equal(r.words, settings.Words) {
		return r.cutter, nil
	}
	cutter, err := index.NewCutter(r.scratch, settings.Words)
	if err != nil {
		return nil, fmt.Errorf("load the dictionary: %w", err)
	}
	return cutter, nil
}

func (r *reloader) parseBy(settings *config.Config, cutter query.Cutter) {
	r.cutter, r.words = cutter, settings.Words
	r.parser.Store(query.NewParser(cutter, settings.Synonyms))
}

// run reads the config again at each signal, until ctx ends.
func (r *reloader) run(ctx context.Context, signals <-chan os.Signal) {
	for again := false; ; {
		if !again {
			select {
			case <-ctx.Done():
				return
			case <-signals:
			}
		}
		again = r.reload(ctx, signals)
		// The garbage collector does not see the 130 MB of a jieba that was replaced, and an idle node never runs it.
		runtime.GC()
	}
}

// reload reads the file once, and offers it to the node until the database can be asked. It reports whether a further signal has ended that.
func (r *reloader) reload(ctx context.Context, signals <-chan os.Signal) (signaled bool) {
	var cutter query.Cutter
	settings, err := config.Load(r.path)
	if err == nil {
		cutter, err = r.cutterFor(settings)
	}
	if err != nil {
		r.refuse(err, true)
		return false
	}
	for first := true; ; first = false {
		err := r.node.Reload(ctx, settings)
		if err == nil {
			r.parseBy(settings, cutter)
			glog.Infof("took the config %s", settings.Digest)
		}
		if err == nil || ctx.Err() != nil {
			return false
		}
		retried := table.Unreachable(err)
		r.refuse(err, first || !retried)
		if !retried {
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-signals:
			return true
		case <-time.After(reloadRetry):
		}
	}
}

func (r *reloader) refuse(cause error, logged bool) {
	r.node.RefuseConfig(cause)
	if logged {
		glog.Errorf("the old config stays: %v", cause)
	}
}
