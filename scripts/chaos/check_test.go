package main

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bole/common/testkit/proctest"
)

const fewKeys = 12

// truth is the answer that has every write, begun ones too.
func truth(h *history, q query) answer {
	a := answer{degrees: map[string]int{}}
	for key := range h.writes {
		if r := h.last(key).record; q.matches(r) {
			a.records, a.total = append(a.records, r), a.total+1
			a.degrees[r.Degree]++
		}
	}
	if q.descending {
		slices.Reverse(a.records)
	}
	a.records = a.records[:min(a.total, q.limit)]
	return a
}

func at(moment time.Time) window { return window{promised: moment, from: moment, to: moment} }

func TestAWriteMustShowWhenItIsDue(t *testing.T) {
	q, now := query{high: fewKeys - 1, limit: 20}, time.Now()
	soon, late := at(now.Add(time.Millisecond)), at(now.Add(lagBound+time.Millisecond))
	for _, deletion := range []bool{false, true} {
		for known, mayLack := range map[fate][2]bool{searchable: {false, false}, stored: {true, false}, unknown: {true, true}} {
			h := newHistory(fewKeys)
			before := truth(h, q)
			h.end(h.begin(4, deletion, now), known, now)
			require.Equal(t, mayLack, [2]bool{h.check(q, before, soon) == nil, h.check(q, before, late) == nil}, known)
			require.NoError(t, h.check(q, truth(h, q), soon))
			require.ErrorContains(t, h.check(q, truth(h, q), at(now.Add(-time.Millisecond))), "for uid 4", "an answer from the future")
		}
	}
}

func TestAKeyWaitsForTheFateOfItsLastWrite(t *testing.T) {
	h, now := newHistory(fewKeys), time.Now()
	w := h.begin(4, false, now)
	h.end(w, unknown, now)
	require.Nil(t, h.begin(4, false, now))
	require.Empty(t, h.doubtful(now))
	require.Equal(t, []*write{w}, h.doubtful(now.Add(1)))
	q := query{high: fewKeys - 1, limit: 20}
	with := truth(h, q)
	h.end(w, unsent, now)
	require.Error(t, h.check(q, with, at(now)))
	require.NotNil(t, h.begin(4, false, now))
}

func TestWrongAnswersAreCaught(t *testing.T) {
	h := newHistory(fewKeys)
	for _, descending := range []bool{false, true} {
		q := query{word: everyone, low: 1, high: 10, limit: 4, descending: descending}
		require.NoError(t, h.check(q, truth(h, q), at(time.Now())))
		longer := q
		longer.limit++
		for cause, spoil := range map[string]func(*answer){
			"it has 3 records":  func(a *answer) { a.records = a.records[:3] },
			"shows no record":   func(a *answer) { a.records = slices.Delete(truth(h, longer).records, 1, 2) },
			"after uid":         func(a *answer) { a.records[1] = a.records[0] },
			"should not select": func(a *answer) { a.records[0] = recordOf(0, 0) },
			"v99":               func(a *answer) { a.records[0] = recordOf(a.records[0].UID, 99) },
			"its total is 9":    func(a *answer) { a.total-- },
			"its count of 本科":   func(a *answer) { a.degrees["本科"]++ },
			"does not add up":   func(a *answer) { a.degrees["博士"], a.degrees["高中"], a.degrees["初中"] = 1, 1, 1 },
		} {
			a := truth(h, q)
			spoil(&a)
			require.ErrorContains(t, h.check(q, a, at(time.Now())), cause)
		}
	}
}

func TestAShardMayBeAbsentOnlyIfItIsNamed(t *testing.T) {
	h, q := newHistory(fewKeys), query{high: fewKeys - 1, limit: 20}
	a := answer{records: slices.DeleteFunc(truth(h, q).records, func(r *record) bool { return r.UID%nodes == 1 }), total: 8}
	require.ErrorContains(t, h.check(q, a, at(time.Now())), "for uid 1")
	a.missing = []int{1}
	require.NoError(t, h.check(q, a, at(time.Now())))
}

func TestAMarkExcusesOnlyItsShardAndNoAnsweredWrite(t *testing.T) {
	q, now := query{high: fewKeys - 1, limit: 20}, time.Now()
	late := at(now.Add(2 * lagBound))
	late.byMarks = true
	for _, known := range []fate{stored, searchable} {
		h := newHistory(fewKeys)
		stale := truth(h, q)
		h.end(h.begin(4, false, now), known, now)
		for shard := range nodes {
			stale.behind = []int{shard}
			require.Equal(t, known == stored && shard == 4%nodes, h.check(q, stale, late) == nil, "%s, shard %d", known, shard)
		}
	}
}

func TestAFaultOfOneNodeExcusesNoSearchOnAnother(t *testing.T) {
	for _, kind := range kinds(0) {
		c := &clients{testbed: new(testbed)}
		c.allowed.Store(new(kind.allowances.on(0, time.Now())))
		judge := func(node, status int, err error) error {
			return c.judge(node, searchRequest{}, time.Now(), proctest.Reply{Status: status}, err)
		}
		require.Equal(t, kind.name == "two faults", judge(1, http.StatusServiceUnavailable, nil) == nil, kind.name)
		require.Error(t, judge(1, 0, errors.New("refused")), kind.name)
		require.Error(t, judge(0, http.StatusInternalServerError, nil), kind.name)
	}
}
