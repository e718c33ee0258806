package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bole/common/fold"
	"bole/common/schema"
	"bole/common/table"
	"bole/common/testkit/proctest"
)

// checkedQueries is how many of a class's queries are compared with a scan of all rows.
const checkedQueries = 200

type answer struct {
	Total       int
	Hits        []struct{ Record json.RawMessage }
	Suggestions []struct {
		Value string
		Count int
	}
}

// checkEmpty keeps the benchmark's import from overwriting anyone's rows.
func checkEmpty(ctx context.Context, dsn string) error {
	db, err := table.Open(dsn, false)
	if err != nil {
		return err
	}
	defer db.Close()
	copied := schema.Users()
	copied.Table = copyTable
	if err := checkNoRows(ctx, db, copied); err != nil {
		return err
	}
	return checkNoRows(ctx, db, schema.Users())
}

func checkNoRows(ctx context.Context, db *table.DB, users *schema.Collection) error {
	t, err := db.Table(ctx, users)
	if errors.Is(err, table.ErrNoTable) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = t.Scan(ctx, table.Slice{Of: 1}, func(schema.Record) error {
		return fmt.Errorf("table %s in %s has rows, which the benchmark could overwrite; name an empty database", users.Table, db)
	})
	return err
}

// checkCount fails unless the cluster serves as many records as the file has.
func checkCount(ctx context.Context, cluster *proctest.Cluster, rows int) error {
	var all answer
	if err := proctest.GetJSON(ctx, cluster.URL(0, searchPath+"?limit=0"), &all); err != nil {
		return err
	}
	if all.Total != rows {
		return fmt.Errorf("the nodes serve %d records but the file has %d", all.Total, rows)
	}
	return nil
}

// checkClass compares a sample of answers with a plain scan, and returns their median total.
func checkClass(ctx context.Context, cluster *proctest.Cluster, c class, queries []query, rows []row) (int, error) {
	var totals []int
	queries = slices.Clone(queries[:min(checkedQueries, len(queries))])
	answers, urls := make([]answer, len(queries)), make([]string, len(queries))
	for i, q := range queries {
		url := cluster.URL(i%len(cluster.Nodes), c.path(q))
		var got answer
		if err := proctest.GetJSON(ctx, url, &got); err != nil {
			return 0, err
		}
		if c.suggest {
			var err error
			queries[i], got, err = followSuggestion(ctx, cluster, got)
			if err != nil {
				return 0, fmt.Errorf("%s: %w", url, err)
			}
		}
		answers[i], urls[i], totals = got, url, append(totals, got.Total)
	}
	for i, scanned := range count(queries, rows) {
		if err := c.check(queries[i], answers[i], scanned); err != nil {
			return 0, fmt.Errorf("%s: %w", urls[i], err)
		}
	}
	return median(totals), nil
}

// followSuggestion searches for the first suggestion, whose count must be that search's total.
func followSuggestion(ctx context.Context, cluster *proctest.Cluster, suggested answer) (query, answer, error) {
	if len(suggested.Suggestions) == 0 {
		return query{}, answer{}, errors.New("no suggestion")
	}
	first := suggested.Suggestions[0]
	q := query{tags: []*tag{{text: first.Value, folded: fold.String(first.Value)}}}
	var found answer
	if err := proctest.GetJSON(ctx, cluster.URL(0, class{typed: true}.path(q)), &found); err != nil {
		return query{}, answer{}, err
	}
	if found.Total != first.Count {
		return query{}, answer{}, fmt.Errorf("%s is suggested with a count of %d, but finds %d", first.Value, first.Count, found.Total)
	}
	return q, found, nil
}

var errShort = errors.New("typed tags find too few")

// checkTotal judges a total and the size of its page, given the number of rows that have the query's whole tags.
func (c class) checkTotal(q query, total, hits, scanned int) error {
	switch {
	case !c.typed && total != scanned:
		return fmt.Errorf("total is %d, but a plain scan finds %d", total, scanned)
	case c.typed && total < scanned && !slices.ContainsFunc(q.tags, mayNotFindItself):
		return fmt.Errorf("%w: total is %d, but a plain scan finds %d with these very tags", errShort, total, scanned)
	case hits != min(total, pageSize):
		return fmt.Errorf("%d hits for a total of %d", hits, total)
	}
	return nil
}

func (c class) check(q query, got answer, scanned int) error {
	if err := c.checkTotal(q, got.Total, len(got.Hits), scanned); err != nil {
		return err
	}
	for _, hit := range got.Hits {
		if len(hit.Record) == 0 {
			return errors.New("a hit has no record")
		}
	}
	return nil
}

// mayNotFindItself reports whether typing a tag could be read as an operator or as no word at all.
func mayNotFindItself(t *tag) bool {
	return strings.ContainsFunc(t.folded, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// count is the plain scan: for each query, the number of rows with all its tags and
// attributes. It reads the rows once, since they are far larger than any cache.
func count(queries []query, rows []row) []int {
	totals, byFirstTag := make([]int, len(queries)), map[string][]int{}
	for i, q := range queries {
		byFirstTag[q.tags[0].folded] = append(byFirstTag[q.tags[0].folded], i)
	}
	allows := func(wanted, value string) bool { return wanted == "" || wanted == value }
	// counted has the last row that each query counted, plus one. A row may repeat a tag.
	counted := make([]int, len(queries))
	for number, r := range rows {
		lacks := func(wanted *tag) bool {
			return !slices.ContainsFunc(r.tags, func(t *tag) bool { return t.folded == wanted.folded })
		}
		for _, t := range r.tags {
			for _, i := range byFirstTag[t.folded] {
				q := &queries[i]
				if counted[i] <= number && allows(q.city, r.city) && allows(q.degree, r.degree) && allows(q.gender, r.gender) && !slices.ContainsFunc(q.tags[1:], lacks) {
					totals[i], counted[i] = totals[i]+1, number+1
				}
			}
		}
	}
	return totals
}
