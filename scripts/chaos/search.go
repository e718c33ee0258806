package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"bole/common/testkit/proctest"
)

const users = "/v1/collections/users"

// searchRequest is a query with one route's request for it, and the parser of that route's reply.
type searchRequest struct {
	query
	name, path string
	read       func(proctest.Reply) (answer, error)
}

func (c *clients) randomSearch(random *rand.Rand) searchRequest {
	q := query{high: keys - 1, limit: keys + 1}
	switch chance := random.IntN(40); {
	case chance == 0:
		q.word, q.city = everyone, "北京"
		return searchRequest{q, "stream of /search", "/search?" + url.Values{"query": {q.word}, "city": {q.city}}.Encode(), readShort}
	case chance == 1:
		return searchRequest{q, "export", users + "/export?format=jsonl&sort=uid:asc", readExport}
	case chance < 20:
		latest := c.history.latestKey()
		q.low, q.high, q.limit = max(latest-10, 0), min(latest+10, keys-1), 30
		return q.paged("search around the latest answered write")
	}
	q.word, q.limit, q.descending = trades()[random.IntN(len(trades()))], []int{0, 5, 20, 200}[random.IntN(4)], random.IntN(2) == 0
	q.city, q.gender = []string{"", "北京", "厦门"}[random.IntN(3)], []string{"", "女"}[random.IntN(2)]
	return q.paged("search with a word and filters")
}

func (q query) paged(name string) searchRequest {
	filter, sort := fmt.Sprintf("uid between %d and %d", q.low, q.high), "uid:asc"
	if q.city != "" {
		filter += fmt.Sprintf(" and city = '%s'", q.city)
	}
	if q.gender != "" {
		filter += fmt.Sprintf(" and gender = '%s'", q.gender)
	}
	if q.descending {
		sort = "uid:desc"
	}
	values := url.Values{"q": {q.word}, "filter": {filter}, "sort": {sort}, "limit": {strconv.Itoa(q.limit)}, "facets": {"degree"}}
	return searchRequest{q, name, users + "/search?" + values.Encode(), readPage}
}

func (c *clients) search(ctx context.Context, node int, random *rand.Rand) error {
	asked, began := c.randomSearch(random), time.Now()
	reply, err := c.send(ctx, node, http.MethodGet, asked.path, nil)
	if err := c.judge(node, asked, began, reply, err); err != nil {
		path, _ := url.QueryUnescape(asked.path)
		return fmt.Errorf("node %d, asked at %s for %s: %w", node, began.Format(clock), path, err)
	}
	return nil
}

// excuse reports whether a search was answered. If not, it fails unless the present fault allows that.
func (c *clients) excuse(node int, reply proctest.Reply, err error) (answered bool, _ error) {
	e := c.allowed.Load()
	mayFail := e.covers(e.searches, node)
	switch {
	case err != nil && reply.Status == http.StatusOK:
		return false, c.tolerate(mayFail || e.covers(e.dropped, node), "a search's reply broke off", err)
	case err != nil:
		return false, c.tolerate(e.covers(e.dropped, node), "a search got no reply", err)
	case reply.Status != http.StatusOK:
		return false, c.tolerate(mayFail && reply.Status == http.StatusServiceUnavailable, fmt.Sprint("a search got ", reply.Status), string(reply.Body))
	}
	return true, nil
}

func (c *clients) judge(node int, asked searchRequest, began time.Time, reply proctest.Reply, err error) error {
	e := c.allowed.Load()
	if answered, err := c.excuse(node, reply, err); !answered {
		return err
	}
	got, err := asked.read(reply)
	if err == nil && len(got.missing) > 0 {
		err = c.tolerate(e.covers(e.searches, node), "a search named missing shards", got.missing)
	}
	if err != nil {
		return err
	}
	within := window{promised: began, from: began, to: time.Now(), byMarks: c.testbed.openSearch != nil}
	if len(got.behind) > 0 {
		c.refusals.add("an answer was marked as behind")
	}
	// All nodes answer from the one index in OpenSearch, so no fault excuses an answer that is stale and not marked.
	if e.covers(e.behind, node) && !within.byMarks {
		within.promised = (time.Time{})
		if e.since.Before(began) {
			within.from = e.since
		}
	}
	c.answers.add(asked.name)
	if err := c.history.check(asked.query, got, within); err != nil {
		return fmt.Errorf("with the shards %v marked as behind, %w", got.behind, err)
	}
	return nil
}

func readPage(reply proctest.Reply) (answer, error) {
	var page struct {
		Total  int
		Hits   []struct{ Record *record }
		Facets map[string][]struct {
			Value string
			Count int
		}
		Missing []int `json:"missing_shards"`
		Behind  []int `json:"behind_shards"`
	}
	err := json.Unmarshal(reply.Body, &page)
	a := answer{total: page.Total, degrees: map[string]int{}, missing: page.Missing, behind: page.Behind}
	for _, hit := range page.Hits {
		a.records = append(a.records, hit.Record)
	}
	for _, counted := range page.Facets["degree"] {
		a.degrees[counted.Value] = counted.Count
	}
	return a, err
}

func readShort(reply proctest.Reply) (a answer, _ error) {
	var rows []struct {
		UID                            int
		Keywords, Gender, Degree, City string
	}
	if err := json.Unmarshal(reply.Body, &rows); err != nil {
		return a, err
	}
	for _, r := range rows {
		a.records = append(a.records, &record{r.UID, strings.Split(r.Keywords, "|"), r.Gender, r.Degree, r.City})
	}
	a.total = len(rows)
	err := a.readMarks(reply.Header)
	return a, err
}

func (a *answer) readMarks(header http.Header) error {
	read := func(name string, shards *[]int) error {
		return json.Unmarshal([]byte("["+header.Get(name)+"]"), shards)
	}
	return errors.Join(read("X-Missing-Shards", &a.missing), read("X-Behind-Shards", &a.behind))
}

func readExport(reply proctest.Reply) (a answer, _ error) {
	for line := range bytes.Lines(reply.Body) {
		r := new(record)
		if err := json.Unmarshal(line, r); err != nil {
			return a, err
		}
		a.records, a.total = append(a.records, r), a.total+1
	}
	err := a.readMarks(reply.Header)
	return a, err
}
