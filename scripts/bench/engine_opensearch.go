package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// openSearch has one force-merged shard, and 2 GB of heap.
type openSearch struct {
	at deployment
	// transport is the address of its port for other nodes, of which it has none.
	transport string
	index     string
	bulks     []string
}

const (
	bulkRows    = 20_000
	bulkSenders = 3
	// With generated ids, OpenSearch skips a lookup for each row.
	bulkAction = `{"index":{}}` + "\n"
	// nobody is the user that OpenSearch runs as when root runs the race. It refuses to run as root.
	nobody = 65534
)

func (o *openSearch) deployment() *deployment { return &o.at }
func (o *openSearch) home() string            { return filepath.Join(o.at.programs, "../libexec/opensearch") }
func (o *openSearch) config() string          { return filepath.Join(o.at.folder, "config") }

func (o *openSearch) start(context.Context) error {
	command := []string{filepath.Join(o.home(), "bin/opensearch")}
	if os.Geteuid() == 0 {
		id := strconv.Itoa(nobody)
		command = append([]string{"setpriv", "--reuid", id, "--regid", id, "--clear-groups", "--pdeathsig", "KILL"}, command...)
	}
	return o.at.launch([]string{
		"OPENSEARCH_JAVA_HOME=" + filepath.Join(o.at.programs, "../lib/jvm"), "OPENSEARCH_PATH_CONF=" + o.config(),
		"OPENSEARCH_TMPDIR=" + o.at.folder, "OPENSEARCH_JAVA_OPTS=-Xms2g -Xmx2g",
	}, command[0], command[1:]...)
}

// configure copies the shipped config, less the options that write into the installation.
func (o *openSearch) configure() error {
	if err := os.RemoveAll(o.config()); err != nil {
		return err
	}
	if err := os.CopyFS(o.config(), os.DirFS(filepath.Join(o.home(), "config"))); err != nil {
		return err
	}
	options, err := os.ReadFile(filepath.Join(o.config(), "jvm.options"))
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(o.at.address)
	_, transport, _ := net.SplitHostPort(o.transport)
	err = errors.Join(
		os.MkdirAll(filepath.Join(o.home(), "plugins"), 0o755),
		os.WriteFile(filepath.Join(o.config(), "jvm.options"), regexp.MustCompile(`(?m)^.*(logs/|HeapDump).*$`).ReplaceAll(options, nil), 0o644),
		os.WriteFile(filepath.Join(o.config(), "opensearch.yml"), marshal(object{
			"discovery.type": "single-node", "network.host": host, "http.port": port, "transport.port": transport,
			"path.data": o.at.data(), "path.logs": filepath.Join(o.at.folder, "logs"), "cluster.routing.allocation.disk.threshold_enabled": false,
		}), 0o644))
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	return errors.Join(os.Chmod(filepath.Dir(o.at.folder), 0o755), os.Chown(o.at.folder, nobody, nobody), os.Chown(o.config(), nobody, nobody))
}

func (o *openSearch) prepare(ctx context.Context, rows []row) error {
	o.index = "people"
	if err := o.configure(); err != nil {
		return err
	}
	if err := o.start(ctx); err != nil {
		return err
	}
	for some := range slices.Chunk(rows, bulkRows) {
		path := filepath.Join(o.at.folder, fmt.Sprint("bulk", len(o.bulks)))
		o.bulks = append(o.bulks, path)
		if err := writeRows(path, some, func(r row) []byte { return append([]byte(bulkAction), r.document()...) }); err != nil {
			return err
		}
	}
	fields := object{"tags": object{"type": "keyword", "doc_values": false}, "keywords": object{"type": "text", "analyzer": "cjk"}}
	for _, name := range facetFields() {
		fields[name] = object{"type": "keyword", "eager_global_ordinals": true}
	}
	return o.create(ctx, object{"dynamic": false, "_source": object{"excludes": []string{"tags"}}, "properties": fields})
}

// create waits for the started server, and makes the index.
func (o *openSearch) create(ctx context.Context, mappings object) error {
	var about struct{ Version struct{ Number string } }
	if err := o.at.processes[0].Until(ctx, func() bool { return o.at.call(ctx, http.MethodGet, "/", nil, &about) == nil }); err != nil {
		return err
	}
	o.at.version = about.Version.Number
	return o.at.call(ctx, http.MethodPut, "/"+o.index, object{
		"settings": object{"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1, "translog.durability": "async"},
		"mappings": mappings,
	}, nil)
}

// bulk sends JSON lines, or the file of them at a path.
func (o *openSearch) bulk(ctx context.Context, body any) error {
	var reply struct{ Items []json.RawMessage }
	if err := o.at.call(ctx, http.MethodPost, "/"+o.index+"/_bulk?filter_path=items.*.error", body, &reply); err != nil || len(reply.Items) == 0 {
		return err
	}
	return fmt.Errorf("it refused %d rows, the first with %s", len(reply.Items), reply.Items[0])
}

func (o *openSearch) fill(ctx context.Context) error {
	var senders errgroup.Group
	senders.SetLimit(bulkSenders)
	for _, path := range o.bulks {
		senders.Go(func() error { return o.bulk(ctx, path) })
	}
	if err := senders.Wait(); err != nil {
		return err
	}
	return o.at.call(ctx, http.MethodPost, "/people/_refresh", nil, nil)
}

func (o *openSearch) settle(ctx context.Context) error {
	for _, step := range []string{"_forcemerge?max_num_segments=1", "_refresh", "_flush"} {
		if err := o.at.call(ctx, http.MethodPost, "/"+o.index+"/"+step, nil, nil); err != nil {
			return err
		}
	}
	return nil
}

func (o *openSearch) load(c class, queries []query) load {
	const path = "/people/_search?filter_path=hits.total.value,hits.hits._source,aggregations.*.buckets"
	return o.at.postLoad(path, queries, func(q query) object {
		typed, q := c.forPeer(q)
		must, filter := []object{}, []object{}
		for _, text := range typed {
			must = append(must, object{"match_phrase": object{"keywords": text}})
		}
		for _, pair := range q.conditions() {
			filter = append(filter, object{"term": object{pair[0]: pair[1]}})
		}
		body := object{"size": pageSize, "track_total_hits": true, "query": object{"bool": object{"must": must, "filter": filter}}}
		if facets := (object{}); c.facets {
			for _, name := range facetFields() {
				facets[name] = object{"terms": object{"field": name, "size": 1000}}
			}
			body["aggs"] = facets
		}
		return body
	})
}

func (*openSearch) read(_ class, reply []byte) (replySummary, error) {
	var got struct {
		Hits struct {
			Total struct{ Value int }
			Hits  []json.RawMessage
		}
		Aggregations map[string]struct {
			Buckets []struct {
				Key   string
				Count int `json:"doc_count"`
			}
		}
	}
	err := json.Unmarshal(reply, &got)
	v := replySummary{got.Hits.Total.Value, len(got.Hits.Hits), map[string]int{}}
	for _, city := range got.Aggregations["city"].Buckets {
		v.cities[city.Key] = city.Count
	}
	return v, err
}
