package httpserver

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"bole/common/query"
	"bole/common/schema"
)

// pathOf returns a key as the last part of a record's path: each column escaped, with commas between them.
func pathOf(collection *schema.Collection, key schema.Key) string {
	parts := collection.KeyForms.Split(key)
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, ",")
}

// keyInPath reverses pathOf. It also takes a key that was escaped whole, commas and all.
func keyInPath(collection *schema.Collection, request *http.Request) (schema.Key, error) {
	path := cmp.Or(request.URL.RawPath, request.URL.EscapedPath())
	parts := strings.Split(path[strings.LastIndex(path, "/")+1:], ",")
	for i, part := range parts {
		// net/http has refused a path that is escaped wrongly.
		parts[i], _ = url.PathUnescape(part)
	}
	if len(parts) == 1 || len(collection.KeyForms) < 2 {
		return collection.ParseKey(strings.Join(parts, ","))
	}
	return collection.ParseKeyParts(parts)
}

// spellKeys makes each test for a key of text hold for the spelling that its row has, which only the database knows. While
// that is unreachable a key is found as it is shown.
func (s *server) spellKeys(ctx context.Context, target collection, filter query.Node) query.Node {
	if !slices.Contains(target.KeyForms, schema.TextPart) || !target.SameRecords(target.configured) {
		return filter
	}
	ctx, cancel := context.WithTimeout(ctx, spellTimeout)
	defer cancel()
	var table Table
	var spell func(node query.Node) query.Node
	spell = func(node query.Node) query.Node {
		tests := []query.Node{node}
		if node.Op == query.OpOr {
			tests = node.Args
		}
		var keys []schema.Key
		for _, test := range tests {
			if test.Op == query.OpIs && test.Field == target.Key.Name {
				key, _ := target.ParseKey(test.Text)
				keys = append(keys, key)
			}
		}
		node.Args = slices.Clone(node.Args)
		for i := range node.Args {
			if node.Op != query.OpOr || node.Args[i].Args != nil {
				node.Args[i] = spell(node.Args[i])
			}
		}
		if keys != nil && table == nil {
			table, _ = s.DB(ctx, target.configured)
		}
		if keys == nil || table == nil {
			return node
		}
		stored, _ := table.StoredKeys(ctx, keys)
		spellings := []query.Node{node}
		for _, key := range stored {
			spellings = append(spellings, query.KeyIs(target.Collection, key))
		}
		return query.Or(spellings...)
	}
	return spell(filter)
}

// spellTimeout is how long a frozen database delays such a search.
const spellTimeout = time.Second
