package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// openSearch has one force-merged shard, and is asked directly.
type openSearch struct {
	at     deployment
	server openSearchServer
	index  string
	bulks  []string
}

const (
	bulkRows    = 20_000
	bulkSenders = 3
	// With generated ids, OpenSearch skips a lookup for each row.
	bulkAction = `{"index":{}}` + "\n"
)

func (o *openSearch) deployment() *deployment         { return &o.at }
func (o *openSearch) start(ctx context.Context) error { return o.server.start(ctx, &o.at) }
func (o *openSearch) close()                          { o.server.close() }

func (o *openSearch) prepare(ctx context.Context, rows []row) error {
	o.index = "people"
	if o.at.earlier != nil {
		return nil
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

// create starts the server, and makes the index.
func (o *openSearch) create(ctx context.Context, mappings object) error {
	if err := o.start(ctx); err != nil {
		return err
	}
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
	before := o.server.cpu()
	defer func() { o.at.cost.OpenSearchCPU = o.server.cpu() - before }()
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
	return o.server.merge(ctx, o.index, &o.at.cost)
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
