package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"time"
)

// meilisearch filters whole tags as facets, and ranks typed words by its stock rules, without typos. Asking by page makes its total exact.
type meilisearch struct{ at deployment }

func (m *meilisearch) deployment() *deployment { return &m.at }
func (m *meilisearch) close()                  { m.at.kill() }
func (m *meilisearch) input() string           { return filepath.Join(m.at.folder, "people.ndjson") }

func (m *meilisearch) start(context.Context) error {
	return m.at.launch(nil, filepath.Join(m.at.programs, "meilisearch"), "--no-analytics", "--log-level", "WARN", "--http-addr", m.at.address,
		"--db-path", m.at.data(), "--dump-dir", filepath.Join(m.at.folder, "dumps"), "--http-payload-size-limit", "100GB")
}

func (m *meilisearch) prepare(ctx context.Context, rows []row) error {
	if err := writeRows(m.input(), rows, row.document); err != nil {
		return err
	}
	if err := m.start(ctx); err != nil {
		return err
	}
	var about struct{ PkgVersion string }
	if err := m.at.processes[0].Until(ctx, func() bool { return m.at.call(ctx, http.MethodGet, "/version", nil, &about) == nil }); err != nil {
		return err
	}
	m.at.version, m.at.warmUp = about.PkgVersion, 15*time.Second
	return m.task(ctx, http.MethodPatch, "/indexes/people/settings", object{
		"searchableAttributes": []string{"keywords"},
		"filterableAttributes": append(facetFields(), "tags"),
		"displayedAttributes":  append(facetFields(), "uid", "keywords"),
		"typoTolerance":        object{"enabled": false},
		"pagination":           object{"maxTotalHits": math.MaxInt32},
		"faceting":             object{"maxValuesPerFacet": 1000},
	})
}

func (m *meilisearch) fill(ctx context.Context) error {
	return m.task(ctx, http.MethodPost, "/indexes/people/documents?primaryKey=uid", m.input())
}

func (*meilisearch) settle(context.Context) error { return nil }

// task makes a request that is queued, and waits for its end.
func (m *meilisearch) task(ctx context.Context, method, path string, body any) error {
	var task struct {
		TaskUID int
		Status  string
		Error   struct{ Message string }
	}
	err := m.at.call(ctx, method, path, body, &task)
	for err == nil && (task.Status == "enqueued" || task.Status == "processing") {
		time.Sleep(100 * time.Millisecond)
		err = m.at.call(ctx, http.MethodGet, fmt.Sprint("/tasks/", task.TaskUID), nil, &task)
	}
	if err == nil && task.Status != "succeeded" {
		return fmt.Errorf("%s %s: %s: %s", method, path, task.Status, task.Error.Message)
	}
	return err
}

func (m *meilisearch) load(c class, queries []query) load {
	escape := strings.NewReplacer(`"`, `\"`, `\`, `\\`)
	return m.at.postLoad("/indexes/people/search", queries, func(q query) object {
		typed, q := c.forPeer(q)
		var filter []string
		for _, pair := range q.conditions() {
			filter = append(filter, pair[0]+` = "`+escape.Replace(pair[1])+`"`)
		}
		body := object{"filter": filter, "page": 1, "hitsPerPage": pageSize}
		if c.typed {
			body["q"], body["matchingStrategy"] = strings.Join(typed, " "), "all"
		}
		if c.facets {
			body["facets"] = facetFields()
		}
		return body
	})
}

func (*meilisearch) read(_ class, reply []byte) (replySummary, error) {
	var got struct {
		TotalHits         int
		Hits              []json.RawMessage
		FacetDistribution struct{ City map[string]int }
	}
	err := json.Unmarshal(reply, &got)
	return replySummary{got.TotalHits, len(got.Hits), got.FacetDistribution.City}, err
}
