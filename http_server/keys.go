package httpserver

import (
	"cmp"
	"context"
	"encoding/json"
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
	if len(parts) > 1 && isArray(strings.Join(parts, ",")) {
		return url.PathEscape(string(collection.AppendKey(nil, key)))
	}
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, ",")
}

func isArray(text string) bool { return strings.HasPrefix(text, "[") && json.Valid([]byte(text)) }

// keyInPath reverses pathOf. It also takes a JSON array, and a key that was escaped whole, commas and all.
func keyInPath(collection *schema.Collection, request *http.Request) (schema.Key, error) {
	path := cmp.Or(request.URL.RawPath, request.URL.EscapedPath())
	parts := strings.Split(path[strings.LastIndex(path, "/")+1:], ",")
	for i, part := range parts {
		// net/http has refused a path that is escaped wrongly.
		parts[i], _ = url.PathUnescape(part)
	}
	if whole := strings.Join(parts, ","); len(parts) == 1 || len(collection.KeyForms) < 2 || isArray(whole) {
		return collection.ParseKey(whole)
	}
	return collection.ParseKeyParts(parts)
}

// spellKeys is trySpelling for a condition that protects nothing. While the database is unreachable a key is found as it is shown.
func (s *server) spellKeys(ctx context.Context, target collection, filter query.Node) query.Node {
	spelled, _ := s.trySpelling(ctx, target, filter)
	return spelled
}

// trySpelling makes each test for a key of text hold for the spelling that its row has, which only the database
// knows. If that cannot be asked, the result is loose where a test is negated, and so may match too much.
func (s *server) trySpelling(ctx context.Context, target collection, filter query.Node) (_ query.Node, loose bool) {
	if !slices.Contains(target.KeyForms, schema.TextPart) || !target.SameRecords(target.configured) {
		return filter, false
	}
	ctx, cancel := context.WithTimeout(ctx, spellTimeout)
	defer cancel()
	var table Table
	var spell func(node query.Node, negated bool) query.Node
	spell = func(node query.Node, negated bool) query.Node {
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
				node.Args[i] = spell(node.Args[i], negated != (node.Op == query.OpNot))
			}
		}
		if keys != nil && table == nil {
			table, _ = s.DB(ctx, target.configured)
		}
		if keys == nil || table == nil {
			loose = loose || negated && keys != nil
			return node
		}
		stored, err := table.StoredKeys(ctx, keys)
		loose = loose || negated && err != nil
		spellings := []query.Node{node}
		for _, key := range stored {
			spellings = append(spellings, query.KeyIs(target.Collection, key))
		}
		return query.Or(spellings...)
	}
	filter = spell(filter, false)
	return filter, loose
}

// spellTimeout is how long a frozen database delays such a search.
const spellTimeout = time.Second
