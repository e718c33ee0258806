package httpserver_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"bole/common/schema"
	"bole/common/search"
	httpserver "bole/http_server"
	"bole/index"
	"bole/index/indextest"
	"bole/index/opensearch"
)

// This file asks both engines the same, and compares their replies.

// patientLimits let a search wait for a cold JVM on a busy machine.
func patientLimits() httpserver.Limits {
	limits := httpserver.DefaultLimits()
	limits.SearchTimeout, limits.QueueTimeout = indextest.Patience, indextest.Patience
	return limits
}

// onOpenSearch starts further nodes, with the site's database and config, whose collections have three shards in OpenSearch.
func (s *site) onOpenSearch(address, prefix string, nodes int) *site {
	settings, replicas := *s.Options[0].Config, 0
	settings.Collections = slices.Clone(settings.Collections)
	for i, collection := range settings.Collections {
		placed := *collection
		placed.Placement = schema.Placement{Engine: schema.OpenSearchEngine, Shards: 3, Replicas: &replicas}
		settings.Collections[i] = &placed
	}
	moved := &site{t: s.t, limits: patientLimits(), Cluster: indextest.Start(s.t, s.Options[0].DB, &settings, nodes, func(o *index.Options) {
		client, err := opensearch.Dial(opensearch.Options{URLs: address, Prefix: prefix})
		require.NoError(s.t, err)
		s.t.Cleanup(client.Close)
		o.OpenSearch = client
	})}
	for _, served := range moved.Nodes[0].Collections() {
		require.NotNil(s.t, served.Searched.OpenSearch, "%s is not in OpenSearch", served.Searched.Name)
	}
	moved.serve()
	return moved
}

// twins is two clusters over one database. Bole's own engine is the reference.
type twins struct {
	t   *testing.T
	own *site
	// reference is a node of own, and remote has those that search OpenSearch.
	reference door
	remote    []door
	// seen counts the statuses and the members of JSON in the reference's replies.
	seen map[string]int
	// asked counts requests, which take turns among the remote nodes, and differences those that got two answers.
	asked, differences int
}

func newTwins(t *testing.T, own, remote *site) *twins {
	open := func(s *site, node int) door {
		return s.door(httpserver.Options{Node: s.Nodes[node], Keys: nodeKeys(t, readKey, writeKey), Limits: patientLimits(), Queries: parserOf(s.Options[node].Config.Synonyms)})
	}
	w := &twins{t: t, own: own, reference: open(own, 0)}
	for node := range remote.Nodes {
		w.remote = append(w.remote, open(remote, node))
	}
	return w
}

// run runs a subtest, with counts of its own.
func (w *twins) run(name string, test func(*twins)) {
	w.t.Run(name, func(t *testing.T) {
		sub := &twins{t: t, own: w.own, reference: w.reference, remote: slices.Clone(w.remote), seen: map[string]int{}}
		sub.reference.t = t
		for i := range sub.remote {
			sub.remote[i].t = t
		}
		test(sub)
	})
}

func (w *twins) nextRemote() door {
	w.asked++
	return w.remote[w.asked%len(w.remote)]
}

// subject is a collection as the holder of a key or a token sees it.
type subject struct {
	*schema.Collection
	// keys has those that the collection's table may hold.
	keys       []schema.Key
	credential string
	// scope describes a token, for messages.
	scope string
}

func (w *twins) subject(name string) subject {
	all := w.own.Nodes[0].Collections()
	at := slices.IndexFunc(all, func(served *search.Collection) bool { return served.Searched.Name == name })
	require.NotEqual(w.t, -1, at, name)
	return subject{Collection: all[at].Searched, credential: readKey}
}

// within returns the subject under a token.
func (s subject) within(t testing.TB, filter string, hidden ...int) subject {
	s.Collection = s.Without(hidden)
	s.credential = sign(t, jwt.MapClaims{"collection": s.Name, "filter": filter, "fields": s.Names()})
	s.scope = fmt.Sprintf(" under a token for %q and %v", filter, s.Names())
	return s
}

// scoresText reports whether the engines may differ in their scores.
func (s subject) scoresText() bool {
	return slices.ContainsFunc(s.Fields, func(f schema.Field) bool { return f.Type == schema.Text && f.Searched() })
}

func (s subject) path(route string) string { return "/v1/collections/" + s.Name + "/" + route }

// object is a JSON object whose numbers keep their digits.
type object = map[string]any

func searchBody(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	body, _ := json.Marshal(values)
	return string(body)
}

// fetch returns the status and the reply in one object. A reply that is no JSON object is there as its lines.
func (d door) fetch(s subject, method, path, body string) object {
	response, text := d.ask(s.credential, method, path, body)
	decoder, reply := json.NewDecoder(strings.NewReader(text)), object{}
	decoder.UseNumber()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") || decoder.Decode(&reply) != nil {
		var lines []any
		for line := range strings.Lines(text) {
			lines = append(lines, line)
		}
		reply = object{"lines": lines, "missing": response.Header.Get("X-Missing-Shards")}
	}
	reply["status"] = response.StatusCode
	return reply
}

func (d door) find(s subject, pairs ...string) object {
	return d.fetch(s, http.MethodPost, s.path("search"), searchBody(pairs...))
}

func listOf(reply object, name string) []any {
	list, _ := reply[name].([]any)
	return list
}

func hitsOf(reply object) (hits []object) {
	for _, hit := range listOf(reply, "hits") {
		hits = append(hits, hit.(object))
	}
	return hits
}

var oneToken = regexp.MustCompile(`^(\p{Han}{1,2}|[a-z]+)$`)

// comparable returns a reply without what the engines need not agree on. A busy machine may leave either one behind.
func (s subject) comparable(reply object) object {
	reply = maps.Clone(reply)
	delete(reply, "took_ms")
	delete(reply, "behind_shards")
	if reply["next_cursor"] != nil {
		reply["next_cursor"] = "any"
	}
	for _, name := range []string{"results", "collections", "hits"} {
		list := slices.Clone(listOf(reply, name))
		for i, member := range list {
			list[i] = s.comparable(member.(object))
		}
		if list != nil {
			reply[name] = list
		}
	}
	if s.scoresText() {
		delete(reply, "score")
		if words := listOf(reply, "ranked_by"); words != nil {
			// The own engine only bounds the holders of a word of several tokens, so it may list one that no record has.
			words = slices.DeleteFunc(slices.Clone(words), func(word any) bool { return !oneToken.MatchString(word.(string)) })
			reply["ranked_by"] = sortedBy(words, func(word any) string { return word.(string) })
		}
	}
	return reply
}

func sortedBy(list []any, key func(any) string) []any {
	return slices.SortedFunc(slices.Values(list), func(a, b any) int { return cmp.Compare(key(a), key(b)) })
}

// difference describes the first place where two JSON values differ, or is empty.
func difference(want, got any) string {
	switch want := want.(type) {
	case object:
		if got, is := got.(object); is {
			both := maps.Clone(want)
			maps.Copy(both, got)
			// An error or a total explains the differences in other members.
			for _, name := range append([]string{"error", "corrected_q", "total", "id"}, slices.Sorted(maps.Keys(both))...) {
				if found := difference(want[name], got[name]); found != "" {
					return "." + name + found
				}
			}
			return ""
		}
	case []any:
		if got, is := got.([]any); is {
			for i := range min(len(want), len(got)) {
				if found := difference(want[i], got[i]); found != "" {
					return fmt.Sprintf("[%d]%s", i, found)
				}
			}
			if len(want) == len(got) {
				return ""
			}
			common := min(len(want), len(got))
			return fmt.Sprintf(" has %d members, not %d; from there on%s", len(got), len(want), mismatch(want[common:], got[common:]))
		}
	default:
		if want == got {
			return ""
		}
	}
	return mismatch(want, got)
}

func mismatch(want, got any) string {
	wanted, _ := json.Marshal(want)
	found, _ := json.Marshal(got)
	return fmt.Sprintf("\n  want %.350s\n  got  %.350s", wanted, found)
}

// maxDifferences is how many a subtest reports before it ends.
const maxDifferences = 5

// agree reports a difference between two replies, and goes on.
func (w *twins) agree(s subject, asked string, want, got object) bool {
	w.t.Helper()
	w.count(want)
	w.seen[fmt.Sprint("status ", want["status"])]++
	found := difference(s.comparable(want), s.comparable(got))
	if found == "" {
		return true
	}
	w.t.Errorf("%s%s: %.900s\nreply%s", s.Name, s.scope, asked, found)
	w.differences++
	if w.differences == maxDifferences {
		w.t.FailNow()
	}
	return false
}

func (w *twins) count(value any) {
	switch value := value.(type) {
	case object:
		for name, member := range value {
			if list, is := member.([]any); !is || len(list) > 0 {
				w.seen[name]++
			}
			if name != "record" {
				w.count(member)
			}
		}
	case []any:
		for _, member := range value[:min(len(value), 2)] {
			w.count(member)
		}
	}
}

// same sends one request to both engines, and returns the reference's reply.
func (w *twins) same(s subject, method, path, body string) object {
	w.t.Helper()
	want := w.reference.fetch(s, method, path, body)
	shown, _ := url.QueryUnescape(path)
	w.agree(s, fmt.Sprintf("%q %s", shown, body), want, w.nextRemote().fetch(s, method, path, body))
	return want
}

func (w *twins) sameSearch(s subject, pairs ...string) object {
	w.t.Helper()
	return w.same(s, http.MethodPost, s.path("search"), searchBody(pairs...))
}

// samePages follows each engine's own cursors, for at most so many pages. It returns the reference's first.
func (w *twins) samePages(s subject, pages int, pairs ...string) (first object) {
	w.t.Helper()
	var own, remote string
	for page := range pages {
		want := w.reference.find(s, append([]string{"cursor", own}, pairs...)...)
		got := w.nextRemote().find(s, append([]string{"cursor", remote}, pairs...)...)
		if page == 0 {
			first = want
		}
		if !w.agree(s, fmt.Sprintf("page %d of %s", page+1, searchBody(pairs...)), want, got) || want["next_cursor"] == nil {
			break
		}
		own, remote = want["next_cursor"].(string), got["next_cursor"].(string)
	}
	return first
}

// sameTiers compares all the matches of a search that text ranks. Only the order within a tier may differ. A reply
// names no tiers, but where a score rises one has ended, and both engines must have the same records before it.
func (w *twins) sameTiers(s subject, pairs ...string) {
	w.t.Helper()
	pairs = append([]string{"fields", s.Key.Name}, pairs...)
	whole := append([]string{"limit", "1000"}, pairs...)
	want, got := w.reference.find(s, whole...), w.nextRemote().find(s, whole...)
	ends := slices.Concat(tierEnds(want), tierEnds(got))
	w.seen["tier"] += len(ends)
	inTiers := func(reply object) object {
		hits, from := slices.Clone(listOf(reply, "hits")), 0
		for _, end := range append(slices.Sorted(slices.Values(ends)), len(hits)) {
			end = min(end, len(hits))
			copy(hits[from:], sortedBy(hits[from:end], func(hit any) string { return fmt.Sprint(hit.(object)["id"]) }))
			from = end
		}
		reply = maps.Clone(reply)
		reply["hits"] = hits
		return reply
	}
	if !w.agree(s, fmt.Sprint("tiers that end at ", ends, " of ", searchBody(whole...)), inTiers(want), inTiers(got)) {
		return
	}

	// Its pages, by cursor and by offset, must make up that same list.
	all, limit, cursor := listOf(got, "hits"), 1+len(listOf(got, "hits"))/2, ""
	for from := 0; from < len(all); from += limit {
		start := []string{"cursor", cursor}
		if from > 0 && len(all)%3 == 0 {
			start = []string{"offset", fmt.Sprint(from)}
		}
		asked := slices.Concat(start, []string{"limit", fmt.Sprint(limit)}, pairs)
		page := w.nextRemote().find(s, asked...)
		if found := difference(all[from:min(from+limit, len(all))], page["hits"]); found != "" {
			w.t.Errorf("%s%s: OpenSearch's page %.900s is no part of its whole list\nhits%s", s.Name, s.scope, searchBody(asked...), found)
			return
		}
		cursor, _ = page["next_cursor"].(string)
	}
}

func tierEnds(reply object) (ends []int) {
	var last float64
	for i, hit := range hitsOf(reply) {
		score, _ := hit["score"].(json.Number).Float64()
		if i > 0 && score > last {
			ends = append(ends, i)
		}
		last = score
	}
	return ends
}
