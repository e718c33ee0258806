package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bole/common/testkit/opensearchtest"
	"bole/common/testkit/proctest"
)

// openSearchServer is one node as it is shipped, with 2 GB of heap. The peer has one, and Bole on OpenSearch another.
type openSearchServer struct {
	// Cluster is nil until the first start.
	*opensearchtest.Cluster
}

// start runs the server on a deployment's data, and fills in its address, version and processes.
func (s *openSearchServer) start(ctx context.Context, at *deployment) error {
	launch := s.create
	if s.Cluster != nil {
		launch = func(ctx context.Context, _ *deployment) error { return s.Restart(ctx) }
	}
	if err := launch(ctx, at); err != nil {
		return err
	}
	var about struct{ Version struct{ Number string } }
	err := s.Call(ctx, http.MethodGet, "/", nil, &about)
	at.address, at.version, at.processes = s.Address, about.Version.Number, []*proctest.Process{s.Process}
	return err
}

func (s *openSearchServer) create(ctx context.Context, at *deployment) (err error) {
	// nobody is the user that the server runs as when root runs the race.
	const nobody = 65534
	err = os.MkdirAll(at.data(), 0o700)
	if err == nil && os.Geteuid() == 0 {
		err = errors.Join(os.Chmod(filepath.Dir(at.folder), 0o755), os.Chmod(at.folder, 0o755), os.Chown(at.data(), nobody, nobody))
	}
	if err != nil {
		return err
	}
	s.Cluster, err = opensearchtest.Start(ctx, opensearchtest.Options{Benchmark: true, Settings: object{"path.data": at.data()}})
	return err
}

func (s *openSearchServer) close() {
	if s.Cluster != nil {
		s.Close()
	}
}

func (s *openSearchServer) cpu() time.Duration { return cpuOf([]*proctest.Process{s.Process}) }

// merge leaves an index with one segment, and notes what that took and how large the index then is.
func (s *openSearchServer) merge(ctx context.Context, index string, cost *loadCost) error {
	if err := s.awaitLeases(ctx, index); err != nil {
		return err
	}
	before := s.cpu()
	for _, step := range []string{"_flush", "_forcemerge?max_num_segments=1", "_refresh", "_flush"} {
		if err := s.Call(ctx, http.MethodPost, "/"+index+"/"+step, nil, nil); err != nil {
			return err
		}
	}
	cost.MergeCPU = s.cpu() - before
	// The store's own statistics are cached for ten seconds.
	var segments []struct {
		Size int64 `json:",string"`
	}
	if err := s.Call(ctx, http.MethodGet, "/_cat/segments/"+index+"?format=json&bytes=b&h=size", nil, &segments); err != nil {
		return err
	}
	if len(segments) != 1 {
		progress(fmt.Sprintf("%s has %d segments after its force merge, instead of one", index, len(segments)))
	}
	cost.IndexBytes = 0
	for _, segment := range segments {
		cost.IndexBytes += segment.Size
	}
	return nil
}

// awaitLeases waits until an index's retention leases, which move every 30 s, are past its last write.
// Until then a merge keeps deleted documents, and a copy of the source that the mapping leaves out.
func (s *openSearchServer) awaitLeases(ctx context.Context, index string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	if err := s.Call(ctx, http.MethodPost, "/"+index+"/_flush", nil, nil); err != nil {
		return err
	}
	for ; ; time.Sleep(time.Second) {
		var stats struct {
			Indices map[string]struct{ Shards map[string][]shardHistory }
		}
		if err := s.Call(ctx, http.MethodGet, "/"+index+"/_stats/docs?level=shards", nil, &stats); err != nil {
			return fmt.Errorf("waiting for the retention leases of %s: %w", index, err)
		}
		retained := false
		for _, each := range stats.Indices {
			for _, copies := range each.Shards {
				retained = retained || slices.ContainsFunc(copies, shardHistory.retained)
			}
		}
		if !retained {
			return nil
		}
	}
}

// shardHistory is the part of a shard's statistics that says which writes it could replay to a replica.
type shardHistory struct {
	SeqNo struct {
		Max int64 `json:"max_seq_no"`
	} `json:"seq_no"`
	Retention struct {
		Leases []struct {
			From int64 `json:"retaining_seq_no"`
		}
	} `json:"retention_leases"`
}

func (h shardHistory) retained() bool {
	for _, lease := range h.Retention.Leases {
		if lease.From <= h.SeqNo.Max {
			return true
		}
	}
	return false
}
