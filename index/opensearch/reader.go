package opensearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bytedance/sonic"

	"bole/common/query"
	"bole/common/search"
)

// backend is the search.Backend of an index, within a scope that may be nil.
type backend struct {
	index *Index
	scope *search.Scope
}

// Within returns the Backend that sees only a scope, or everything if that is nil.
func (x *Index) Within(scope *search.Scope) search.Backend { return backend{x, scope} }

// reader makes the requests of one call, on one goroutine.
type reader struct {
	*Index
	scope *search.Scope
	// alias names one build of the index, so a search never reads half of the next.
	alias string
	// pit is the point in time that is searched, if there is one.
	pit     string
	partial bool
	search.Coverage
	// visible leaves the scope's records in the shards that are loaded.
	visible clause
	// clipped has what clippedValues found, by column.
	clipped map[int][]string
}

// open fails if a shard is missing, unless partial.
func (b backend) open(ctx context.Context, partial bool) (r *reader, err error) {
	seen := b.index.loadedOrLatest(ctx)
	r = &reader{Index: b.index, scope: b.scope, alias: seen.alias, partial: partial, visible: everything()}
	var causes []error
	for shard, now := 0, time.Now(); shard < b.index.Shards; shard++ {
		if cause := seen.missing(shard); cause != nil {
			r.Missing, causes = append(r.Missing, shard), append(causes, cause)
		} else if seen.behind(shard, now) != "" {
			r.Behind = append(r.Behind, shard)
		}
	}
	if r.Missing != nil && (!partial || r.alias == "") {
		return nil, cmp.Or(ctx.Err(), r.shown(&search.MissingError{Shards: r.Missing, Causes: causes}))
	}
	r.visible = noneOf(oneOf(shardField, r.Missing...))
	if b.scope != nil {
		// Its filter may test hidden fields.
		within, err := matcher{r, r.layout.columns, r.layout.searched(nil)}.match(ctx, &b.scope.Filter)
		if _, refused := errors.AsType[*search.UnanswerableError](err); refused {
			return nil, unanswerable("the token's filter passes one of its limits")
		} else if err != nil {
			return nil, err
		}
		r.visible, r.clipped = allOf(r.visible, within), nil
	}
	return r, nil
}

// searched returns the visible columns that a typed query's words are looked for in.
func (r *reader) searched() []*column {
	if r.scope == nil {
		return r.everywhere
	}
	return r.layout.searched(r.scope.Hidden)
}

// condition does not narrow to what is visible.
func (r *reader) condition(ctx context.Context, node *query.Node) (clause, error) {
	return matcher{r, r.layout.columns, r.searched()}.match(ctx, node)
}

// matching returns the visible records that meet a condition.
func (r *reader) matching(ctx context.Context, node *query.Node) (clause, error) {
	met, err := r.condition(ctx, node)
	return allOf(r.visible, met), err
}

func unanswerable(format string, args ...any) error {
	return &search.UnanswerableError{Cause: "OpenSearch cannot answer this exactly: " + fmt.Sprintf(format, args...)}
}

// shown hides causes from a token.
func (r *reader) shown(missing *search.MissingError) error {
	if r.scope != nil {
		return search.WithoutCauses(missing)
	}
	return missing
}

// failed turns the failure of a request into that of a call. Every shard of Bole has records in every shard of OpenSearch.
func (r *reader) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if refusal, is := errors.AsType[*serverError](err); is && refusal.passesLimit() {
		if r.scope != nil {
			return unanswerable("the query passes one of its limits; simplify it")
		}
		return unanswerable("the query passes one of its limits; simplify it (%v)", err)
	}
	if hasStatus(err, http.StatusNotFound) {
		r.pollSoon()
	}
	return r.shown(&search.MissingError{Shards: r.allShards(), Causes: slices.Repeat([]error{err}, r.Shards)})
}

func (x *Index) allShards() []int {
	all := make([]int, x.Shards)
	for shard := range all {
		all[shard] = shard
	}
	return all
}

// shardCounts is how many of OpenSearch's shards took part in a request.
type shardCounts struct {
	Total, Successful, Failed int
	Failures                  []struct{ Reason cause }
}

// reply is that of a search.
type reply struct {
	TimedOut bool `json:"timed_out"`
	// CutShort is set if the search asked to end after so many records, and did.
	CutShort bool        `json:"terminated_early"`
	Shards   shardCounts `json:"_shards"`
	Hits     struct {
		Total struct {
			Value    int
			Relation string
		}
		Hits []hit
	}
	Aggregations map[string]sonic.NoCopyRawMessage
	// Error and Status are set for one of several searches that has failed.
	Error  *cause
	Status int
}

type hit struct {
	Score float32 `json:"_score"`
	Sort  []json.RawMessage
	// Fields has doc values.
	Fields struct {
		Record, Large [1]binaryValue
		Stamp         []stamp
		Links         []uint32
	}
}

// lacking says why a reply, though its status is 200, is not whole.
func (a *reply) lacking() error {
	switch s := a.Shards; {
	case a.Error != nil:
		return a.Error.asError(a.Status)
	case len(s.Failures) > 0:
		return fmt.Errorf("%d of OpenSearch's %d shards failed: %w", s.Total-s.Successful, s.Total, s.Failures[0].Reason.asError(0))
	case s.Successful < s.Total || s.Failed > 0 || s.Total == 0:
		return fmt.Errorf("%d of OpenSearch's %d shards gave no answer", s.Total-s.Successful, s.Total)
	case a.TimedOut:
		return errors.New("OpenSearch ran out of the time that its settings give a search")
	}
	return nil
}

// aggregation decodes the one with a name.
func (a *reply) aggregation(name string, into any) error {
	if sonic.Unmarshal(a.Aggregations[name], into) != nil {
		return errNotJSON
	}
	return nil
}

// searchAll runs searches on an alias, or on the points in time that they name, in one request.
func (c *Client) searchAll(ctx context.Context, alias string, bodies ...object) ([]reply, error) {
	path := "/" + alias
	if bodies[0]["pit"] != nil {
		path = ""
	}
	if len(bodies) == 1 {
		replies := make([]reply, 1)
		return replies, c.call(ctx, http.MethodPost, path+"/_search", bodies[0], &replies[0])
	}
	var all lines
	for _, body := range bodies {
		text, err := sonic.Marshal(body)
		if err != nil {
			return nil, err
		}
		all = append(append(append(all, "{}\n"...), text...), '\n')
	}
	var replies struct{ Responses []reply }
	err := c.call(ctx, http.MethodPost, path+"/_msearch", all, &replies)
	if err == nil && len(replies.Responses) != len(bodies) {
		err = errNotJSON
	}
	return replies.Responses, err
}

// pitLife is how long a point in time outlasts its last search. That is more than a client gets to read a page.
const pitLife = "2m"

// search takes over the bodies. A reply that is not whole fails, unless the reader is partial.
func (r *reader) search(ctx context.Context, bodies ...object) ([]reply, error) {
	if r.pit != "" {
		for _, body := range bodies {
			body["pit"] = object{"id": r.pit, "keep_alive": pitLife}
		}
	}
	replies, err := r.Client.searchAll(ctx, r.alias, bodies...)
	if err != nil {
		return nil, r.failed(ctx, err)
	}
	for i := range replies {
		err := replies[i].lacking()
		if err == nil {
			continue
		}
		err = r.failed(ctx, err)
		if _, missing := errors.AsType[*search.MissingError](err); !missing || !r.partial || replies[i].Error != nil {
			return nil, err
		}
		r.Missing, r.Behind = r.allShards(), nil
	}
	return replies, nil
}

// pin makes the following searches see the index as it is now. unpin must follow, or pitLife pass.
func (r *reader) pin(ctx context.Context) error {
	var made struct {
		ID     string      `json:"pit_id"`
		Shards shardCounts `json:"_shards"`
	}
	path := fmt.Sprintf("/%s/_search/point_in_time?keep_alive=%s&allow_partial_pit_creation=%t", r.alias, pitLife, r.partial)
	if err := r.Client.call(ctx, http.MethodPost, path, nil, &made); err != nil {
		return r.failed(ctx, err)
	}
	r.pit = made.ID
	// Its searches know only the shards that it has.
	if err := (&reply{Shards: made.Shards}).lacking(); err != nil && !r.partial {
		r.unpin(ctx)
		return r.failed(ctx, err)
	} else if err != nil {
		r.Missing, r.Behind = r.allShards(), nil
	}
	return nil
}

func (r *reader) unpin(ctx context.Context) {
	if r.pit == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = r.Client.call(ctx, http.MethodDelete, "/_search/point_in_time", object{"pit_id": []string{r.pit}}, nil)
	r.pit = ""
}

// counting returns a search for the number of matches.
func counting(matches clause) object {
	return object{"size": 0, "track_total_hits": true, "query": matches.dsl()}
}

// Count implements search.Backend.
func (b backend) Count(ctx context.Context, wanted *search.CountRequest) (*search.CountResult, error) {
	r, err := b.open(ctx, wanted.Partial)
	if err != nil {
		return nil, err
	}
	within, err := r.matching(ctx, &wanted.Within)
	if err != nil {
		return nil, err
	}
	counts, err := r.countEach(ctx, within, wanted.Each)
	if err != nil {
		return nil, err
	}
	return &search.CountResult{Coverage: r.Coverage, Counts: counts}, nil
}

// countsAtOnce bounds the searches of one request, which a vacancy's words could make thousands.
const countsAtOnce = 256

func (r *reader) countEach(ctx context.Context, within clause, each []query.Node) (counts []int, _ error) {
	for some := range slices.Chunk(each, countsAtOnce) {
		bodies := make([]object, len(some))
		for i := range some {
			met, err := r.condition(ctx, &some[i])
			if err != nil {
				return nil, err
			}
			bodies[i] = counting(allOf(within, met))
		}
		replies, err := r.search(ctx, bodies...)
		if err != nil {
			return nil, err
		}
		for i := range replies {
			counts = append(counts, replies[i].Hits.Total.Value)
		}
	}
	return counts, nil
}

// passesLimit reports whether OpenSearch refused a query for its size or its cost.
func (e *serverError) passesLimit() bool {
	return e.Status == http.StatusBadRequest && e.Type != indexClosed || e.Status == http.StatusRequestEntityTooLarge ||
		strings.Contains(e.message, "too_many_") || strings.Contains(e.message, "too_complex_")
}
