package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"bole/common/testkit/proctest"
)

// engine is a search server in the race. Whatever a peer needs beyond reading its
// input and indexing it is left out of the time, which errs in its favour.
type engine interface {
	deployment() *deployment
	// prepare writes the rows in the form that the engine reads, and readies an empty server.
	prepare(ctx context.Context, rows []row) error
	// fill returns once all rows are searchable. It alone is timed.
	fill(ctx context.Context) error
	// settle makes the index as quick as it can be.
	settle(ctx context.Context) error
	// start starts the processes on the data that they have, and need not wait for them.
	start(ctx context.Context) error
	load(c class, queries []query) load
	read(c class, reply []byte) (replySummary, error)
	// close kills whatever the engine has started.
	close()
}

// deployment describes an engine's installation and its running processes.
type deployment struct {
	name, version string
	// programs is the folder of the executables. folder holds the input, and data under it.
	programs, folder, address string
	// profiles is the CSV file that the rows came from.
	profiles  string
	processes []*proctest.Process
	warmUp    time.Duration
	// earlier is the load that an earlier race left in folder, or nil if this one loads.
	earlier *keptLoad
	cost    loadCost
}

// loadCost is what a load into OpenSearch took, beside its time.
type loadCost struct {
	// Import is the time that filling the table took.
	Import time.Duration
	// These are from the filled table, or from the first bulk request, until all is searchable.
	OpenSearchCPU, BoleCPU time.Duration
	Database               databaseWork
	// MergeCPU is OpenSearch's for the force merge, and IndexBytes the size after it.
	MergeCPU   time.Duration
	IndexBytes int64
}

func (s *deployment) data() string { return s.folder + "/data" }

func (s *deployment) launch(env []string, program string, args ...string) error {
	p, err := proctest.StartWith(env, program, args...)
	if err == nil {
		s.processes = []*proctest.Process{p}
	}
	return err
}

func (s *deployment) kill() {
	for _, p := range s.processes {
		p.Kill()
	}
}

// replySummary is what is checked of a reply.
type replySummary struct {
	total, records int
	// cities has the facet of that field.
	cities map[string]int
}

// facetFields are counted in the facets class.
func facetFields() []string { return []string{"city", "degree", "gender"} }

// forPeer returns what a class asks of a peer: tags to look for as typed words, and the rest.
func (c class) forPeer(q query) (typed []string, rest query) {
	if c.typed {
		for _, t := range q.tags {
			typed = append(typed, t.text)
		}
		q.tags = nil
	}
	return typed, q
}

// conditions returns a query's pairs of field and value. Peers get their tags folded
// beforehand, in a field of their own.
func (q query) conditions() (pairs [][2]string) {
	for _, t := range q.tags {
		pairs = append(pairs, [2]string{"tags", t.folded})
	}
	for i, value := range []string{q.city, q.degree, q.gender} {
		if value != "" {
			pairs = append(pairs, [2]string{facetFields()[i], value})
		}
	}
	return pairs
}

func (r row) keywords() string {
	texts := make([]string, len(r.tags))
	for i, t := range r.tags {
		texts[i] = t.text
	}
	return strings.Join(texts, "|")
}

// document returns a row as one line of JSON.
func (r row) document() []byte {
	d := struct {
		UID      uint64   `json:"uid"`
		Keywords string   `json:"keywords"`
		Gender   string   `json:"gender,omitempty"`
		Degree   string   `json:"degree,omitempty"`
		City     string   `json:"city,omitempty"`
		Tags     []string `json:"tags"`
	}{r.key, r.keywords(), r.gender, r.degree, r.city, make([]string, len(r.tags))}
	for i, t := range r.tags {
		d.Tags[i] = t.folded
	}
	return append(marshal(d), '\n')
}

type object = map[string]any

func marshal(value any) []byte {
	text, _ := json.Marshal(value) // It is given only plain data.
	return text
}

// writeRows writes a file with each row as encode gives it.
func writeRows(path string, rows []row, encode func(row) []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	for _, r := range rows {
		_, _ = buffered.Write(encode(r)) // Flush reports it.
	}
	return errors.Join(buffered.Flush(), file.Close())
}

// postLoad returns the load that posts each query's body to a path.
func (s *deployment) postLoad(path string, queries []query, body func(query) object) load {
	l := load{addresses: []string{s.address}}
	for _, q := range queries {
		l.requests = append(l.requests, post(path, body(q)))
	}
	return l
}

func post(path string, body object) []byte {
	text := marshal(body)
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, len(text), text)
}

// call sends a peer a request, whose body is nil, an object, JSON lines or the path of
// a file of them, and decodes the reply.
func (s *deployment) call(ctx context.Context, method, path string, body, into any) error {
	var content io.Reader
	kind := "application/json"
	switch body := body.(type) {
	case object:
		content = bytes.NewReader(marshal(body))
	case []byte:
		content, kind = bytes.NewReader(body), "application/x-ndjson"
	case string:
		file, err := os.Open(body)
		if err != nil {
			return err
		}
		defer file.Close()
		content, kind = file, "application/x-ndjson"
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, content)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", kind)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: status %d: %.500s", method, path, reply.StatusCode, text)
	}
	if err != nil || into == nil {
		return err
	}
	return json.Unmarshal(text, into)
}
