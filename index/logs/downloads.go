package logs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang/glog"
	"github.com/klauspost/compress/gzip"

	"bole/common/logsearch"
	"bole/common/schema"
	"bole/index/logs/internal/blob"
)

// A download is files of the store, so that any node can answer for it: its state, its gzip, and
// once it is deleted a mark, which tells its node to stop.
const (
	downloadFolder                       = ".downloads"
	stateSuffix, gzipSuffix, endedSuffix = ".json", ".gz", ".ended"

	// A node runs at most maxRunning, and a stream keeps at most maxKept, each for downloadLife.
	maxRunning, maxKept = 4, 100
	downloadLife        = 24 * time.Hour
	// Its node writes the state every heartbeat, and is taken for dead after silence.
	heartbeat, silence = time.Second, 30 * time.Second
)

// fresh reports whether a name starts with the id of a download that has not expired. An id starts with its time.
func fresh(name string) bool {
	seconds, _, _ := strings.Cut(name, "-")
	began, err := strconv.ParseInt(seconds, 16, 64)
	return err == nil && time.Since(time.Unix(began, 0)) < downloadLife
}

func unknownDownload(id string) error {
	return logsearch.Refuse(logsearch.NotFound, "unknown_download", "there is no download %.80q; one is kept for a day, unless it is deleted", id)
}

// downloadPath returns that of its files, less their suffixes.
func downloadPath(stream, id string) (string, error) {
	if !fresh(id) || !schema.IsCollectionName(id) {
		return "", unknownDownload(id)
	}
	return path.Join(stream, downloadFolder, id), checkName(stream)
}

// StartDownload implements logsearch.Service.
func (l *Logs) StartDownload(ctx context.Context, typed logsearch.Selection) (*logsearch.Download, error) {
	e, err := l.planExport(ctx, typed)
	if err != nil {
		return nil, err
	}
	items, err := l.store.Files.List(ctx, path.Join(e.Stream, downloadFolder))
	if err != nil {
		return nil, l.failure(ctx, err)
	}
	kept := 0
	for _, item := range items {
		if fresh(item.Name) && path.Ext(item.Name) == stateSuffix {
			kept++
		}
	}
	if kept >= maxKept {
		return nil, logsearch.Refuse(logsearch.Busy, "too_many_downloads", "the stream keeps the limit of %d downloads; delete some, or wait until they are a day old", maxKept)
	}
	select {
	case l.running <- struct{}{}:
	default:
		return nil, logsearch.Refuse(logsearch.Busy, "too_many_downloads", "this node runs the limit of %d downloads; try again when one is done", maxRunning)
	}
	state := logsearch.Download{ID: fmt.Sprintf("%x-%s", time.Now().Unix(), strings.ToLower(rand.Text())), State: logsearch.Running, Days: len(e.days), Updated: time.Now()}
	j := &job{Logs: l, path: path.Join(e.Stream, downloadFolder, state.ID), state: state}
	if err := j.report(ctx); err != nil {
		<-l.running
		return nil, l.failure(ctx, err)
	}
	l.downloads.Go(func() {
		defer func() { <-l.running }()
		j.run(e)
	})
	return &state, nil
}

// job is a download that this node runs.
type job struct {
	*Logs
	path string

	mu    sync.Mutex
	state logsearch.Download
}

func (j *job) change(edit func(*logsearch.Download)) logsearch.Download {
	j.mu.Lock()
	defer j.mu.Unlock()
	edit(&j.state)
	return j.state
}

func (j *job) report(ctx context.Context) error {
	return blob.WriteJSON(ctx, j.store.Files, j.path+stateSuffix, j.change(func(d *logsearch.Download) { d.Updated = time.Now() }))
}

func (j *job) run(e *export) {
	ctx, cancel := context.WithCancel(j.life)
	var beating sync.WaitGroup
	beating.Go(func() {
		defer cancel()
		for beat := time.Tick(heartbeat); ctx.Err() == nil && !j.ended(ctx, j.path); {
			select {
			case <-ctx.Done():
			case <-beat:
				// A write that is given up could land after the last. A store that stays away fails the export too.
				_ = j.report(j.life)
			}
		}
	})
	err := j.write(ctx, e)
	if errors.Is(err, context.Canceled) {
		err = errors.New("its node was stopped; start it again")
	}
	cancel()
	beating.Wait()
	j.change(func(d *logsearch.Download) {
		if d.State = logsearch.Done; err != nil {
			d.State, d.Error = logsearch.Failed, err.Error()
		}
	})
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer done()
	if err = j.report(ctx); j.ended(ctx, j.path) {
		err = j.removeDownload(ctx, j.path)
	}
	if err != nil {
		glog.Warningf("the download %s: %v", j.path, err)
	}
}

func (j *job) write(ctx context.Context, e *export) error {
	file, err := os.CreateTemp("", "bole-download-")
	if err != nil {
		return err
	}
	defer file.Close()
	// With no name, a crash leaves nothing behind.
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	packed := gzip.NewWriter(file)
	err = j.export(ctx, e, packed, func(days, entries int) {
		j.change(func(d *logsearch.Download) { d.DaysDone, d.Entries = days, entries })
	})
	if err := cmp.Or(err, packed.Close()); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	j.change(func(d *logsearch.Download) { d.FileBytes = size })
	return j.store.Files.Put(ctx, j.path+gzipSuffix, io.NewSectionReader(file, 0, size))
}

func (l *Logs) ended(ctx context.Context, path string) bool {
	return blob.ReadJSON(ctx, l.store.Files, path+endedSuffix, new(bool)) == nil
}

func (l *Logs) removeDownload(ctx context.Context, path string) error {
	return cmp.Or(l.store.Files.Delete(ctx, path+stateSuffix), l.store.Files.Delete(ctx, path+gzipSuffix))
}

// Download implements logsearch.Service.
func (l *Logs) Download(ctx context.Context, stream, id string) (*logsearch.Download, error) {
	path, err := downloadPath(stream, id)
	if err != nil {
		return nil, err
	}
	d := new(logsearch.Download)
	switch err := blob.ReadJSON(ctx, l.store.Files, path+stateSuffix, d); {
	case errors.Is(err, fs.ErrNotExist):
		_, err := l.agree(ctx, stream)
		return nil, cmp.Or(err, unknownDownload(id))
	case err != nil:
		return nil, l.failure(ctx, err)
	case l.ended(ctx, path):
		return nil, unknownDownload(id)
	case d.State == logsearch.Running && time.Since(d.Updated) > silence:
		d.State, d.Error = logsearch.Failed, "its node has stopped; start it again"
	}
	return d, nil
}

// DownloadFile implements logsearch.Service.
func (l *Logs) DownloadFile(ctx context.Context, stream, id string) (io.ReadCloser, int64, error) {
	d, err := l.Download(ctx, stream, id)
	if err != nil {
		return nil, 0, err
	} else if d.State != logsearch.Done {
		return nil, 0, logsearch.Refuse(logsearch.Conflict, "download_not_done", "the download has no file: %s", cmp.Or(d.Error, "it is still running"))
	}
	file, err := l.store.Files.Open(ctx, path.Join(stream, downloadFolder, id+gzipSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, unknownDownload(id)
	}
	return file, d.FileBytes, l.failure(ctx, err)
}

// DeleteDownload implements logsearch.Service.
func (l *Logs) DeleteDownload(ctx context.Context, stream, id string) error {
	d, err := l.Download(ctx, stream, id)
	if err != nil {
		return err
	}
	path := path.Join(stream, downloadFolder, id)
	if d.State != logsearch.Done {
		// The mark is written first, so a node that writes after the removal sees it, and removes that too.
		if err := blob.WriteJSON(ctx, l.store.Files, path+endedSuffix, true); err != nil {
			return l.failure(ctx, err)
		}
	}
	return l.failure(ctx, l.removeDownload(ctx, path))
}

func (l *Logs) expireDownloads(ctx context.Context, stream string) error {
	items, err := l.store.Files.List(ctx, path.Join(stream, downloadFolder))
	for _, item := range items {
		if !fresh(item.Name) {
			err = cmp.Or(err, l.store.Files.Delete(ctx, path.Join(stream, downloadFolder, item.Name)))
		}
	}
	return err
}
