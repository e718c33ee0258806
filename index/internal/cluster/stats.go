package cluster

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"bole/common/query"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// sumStats adds up the shards' Stats, so that all score text alike.
func (f *Fanout) sumStats(ctx context.Context, phrases []query.Phrase, partial bool) (*shardapi.Stats, error) {
	outcomes := f.askAll(ctx, rpc.Request{Stats: &shardapi.StatsRequest{Phrases: phrases, Scope: f.scope}})
	if _, err := f.coverage(ctx, outcomes, partial); err != nil {
		return nil, err
	}
	return f.reduceStats(outcomes, phrases, func(reply *rpc.Response) *shardapi.Stats { return reply.Stats }), nil
}

func (f *Fanout) reduceStats(outcomes []outcome, phrases []query.Phrase, of func(*rpc.Response) *shardapi.Stats) *shardapi.Stats {
	stats := shardapi.NewStats(f.Collection)
	for _, o := range outcomes {
		if o.reply != nil {
			stats.Add(of(o.reply))
		}
	}
	f.seen.remember(phrases, stats.Reduce(phrases))
	return stats
}

// seenStats has the statistics that searches last used. It only saves a round: a search goes out
// with them as a guess, the shards count anew while they search, and a wrong guess repeats it.
// A nil seenStats guesses nothing.
type seenStats struct {
	last atomic.Pointer[shardapi.Stats]
	// slots has buckets of phrases. Each has the upper half of its hash, and its document frequency.
	slots func() *[seenBuckets][4]atomic.Uint64
}

// seenBuckets take 2 MB.
const seenBuckets = 1 << 16

func newSeenStats() *seenStats {
	return &seenStats{slots: sync.OnceValue(func() *[seenBuckets][4]atomic.Uint64 { return new([seenBuckets][4]atomic.Uint64) })}
}

// slot returns the one that has a phrase, or else one to put it in.
func (s *seenStats) slot(phrase *query.Phrase) (_ *atomic.Uint64, tag uint64, found bool) {
	hash := xxhash.Sum64String(phrase.Text)
	if phrase.Op != "" || phrase.Synonyms != "" {
		hash ^= xxhash.Sum64String(string(phrase.Op) + "\n" + phrase.Synonyms)
	}
	if phrase.Tags {
		hash = ^hash
	}
	bucket, tag := &s.slots()[hash%seenBuckets], hash>>32<<32
	for i := range bucket {
		if held := bucket[i].Load(); held == 0 || held>>32<<32 == tag {
			return &bucket[i], tag, held != 0
		}
	}
	return &bucket[hash/seenBuckets%uint64(len(bucket))], tag, false
}

func (s *seenStats) remember(phrases []query.Phrase, stats *shardapi.Stats) {
	if s == nil {
		return
	}
	s.last.Store(stats)
	for i := range phrases {
		if !phrases[i].IsNear() {
			slot, tag, _ := s.slot(&phrases[i])
			slot.Store(tag | uint64(uint32(stats.DocFreq[i])))
		}
	}
}

// guess returns nil unless every phrase was seen.
func (s *seenStats) guess(phrases []query.Phrase) *shardapi.Stats {
	if s == nil || s.last.Load() == nil {
		return nil
	}
	stats := *s.last.Load()
	stats.DocFreq = make([]int, len(phrases))
	for i := range phrases {
		if near := phrases[i].Near; phrases[i].IsNear() {
			stats.DocFreq[i] = min(stats.DocFreq[near[0]], stats.DocFreq[near[1]])
			continue
		}
		slot, _, found := s.slot(&phrases[i])
		if !found {
			return nil
		}
		stats.DocFreq[i] = int(uint32(slot.Load()))
	}
	return &stats
}
