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
	"bole/common/proctest"
	"bole/common/schema"
	"bole/common/table"
)

// checkedQueries is how many of a class's queries are held against a scan of all rows.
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

// checkClass holds a sample of answers against a plain scan, and returns their median total.
func checkClass(ctx context.Context, cluster *proctest.Cluster, c class, queries []query, rows []row) (int, error) {
	var totals []int
	for i, q := range queries[:min(checkedQueries, len(queries))] {
		url := cluster.URL(i%len(cluster.Nodes), c.path(q))
		var got answer
		if err := proctest.GetJSON(ctx, url, &got); err != nil {
			return 0, err
		}
		if c.suggest {
			if len(got.Suggestions) == 0 {
				return 0, fmt.Errorf("%s: no suggestion", url)
			}
			// The first suggestion is checked as a search for its whole tag.
			q = query{tags: []*tag{{folded: fold.String(got.Suggestions[0].Value)}}}
			got.Total = got.Suggestions[0].Count
		}
		if err := c.check(q, got, q.count(rows)); err != nil {
			return 0, fmt.Errorf("%s: %w", url, err)
		}
		totals = append(totals, got.Total)
	}
	return median(totals), nil
}

// check judges an answer, given the number of rows that have the query's whole tags.
func (c class) check(q query, got answer, scanned int) error {
	switch {
	case !c.typed && got.Total != scanned:
		return fmt.Errorf("total is %d, but a plain scan finds %d", got.Total, scanned)
	case c.typed && got.Total < scanned && !slices.ContainsFunc(q.tags, mayNotFindItself):
		return fmt.Errorf("total is %d, but a plain scan finds %d with these very tags", got.Total, scanned)
	case !c.suggest && len(got.Hits) != min(got.Total, pageSize):
		return fmt.Errorf("%d hits for a total of %d", len(got.Hits), got.Total)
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

// count is the plain scan: the number of rows with all of the query's tags and attributes.
func (q query) count(rows []row) int {
	allows := func(wanted, value string) bool { return wanted == "" || wanted == value }
	total := 0
	for _, r := range rows {
		lacks := func(wanted *tag) bool {
			return !slices.ContainsFunc(r.tags, func(t *tag) bool { return t.folded == wanted.folded })
		}
		if allows(q.city, r.city) && allows(q.degree, r.degree) && allows(q.gender, r.gender) && !slices.ContainsFunc(q.tags, lacks) {
			total++
		}
	}
	return total
}
