package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"bole/common/search"
	"bole/index/internal/rpc"
	"bole/index/internal/shardapi"
)

// pickFactor is how much longer each further round makes the list of tied values.
const pickFactor = 8

// tally puts a request to the snapshots at. With picks, each shard gets its own.
func (f *Fanout) tally(ctx context.Context, asked shardapi.TallyRequest, at []snapshot, picks []shardapi.Pick) ([]shardapi.Tally, error) {
	tallies := make([]shardapi.Tally, len(at))
	errs := f.each(
		func(shard int) bool { return at[shard].answered },
		func(shard int) error {
			set, own := f.shards[shard], asked
			own.Version = at[shard].version
			if picks != nil {
				own.Pick = &picks[shard]
			}
			o := set.call(ctx, at[shard].rank, new(rpc.Request{Name: set.name, Tally: &own}.Timed(ctx)), nil)
			if o.err == nil {
				tallies[shard] = *o.reply.Tally
			}
			return o.err
		})
	return tallies, f.roundError(ctx, errs)
}

// leaders returns the limit most used values of the snapshots at, however their counts tie. The
// shards' sketches give every total, and so the least that a leader has. Only the groups above
// that, and the first in byte order of those that have just so much, are then asked for by name.
func (f *Fanout) leaders(ctx context.Context, asked shardapi.TallyRequest, at []snapshot, limit int) ([]search.Count, error) {
	tallies, err := f.tally(ctx, asked, at, nil)
	if err != nil {
		return nil, err
	}
	at = slices.Clone(at)
	sketches, totals := make([]shardapi.Sketch, len(at)), shardapi.Sketch{}
	for shard, tally := range tallies {
		sketches[shard], err = shardapi.DecodeSketch(tally.Sketch)
		if err != nil {
			return nil, err
		}
		at[shard].version, totals = tally.Version, totals.Plus(sketches[shard])
	}
	least := nthHighest(totals.Counts, limit)
	picks, wanted := picksAt(least, totals, sketches)
	for depth := limit; ; {
		hashes := slices.Collect(maps.Keys(wanted))
		for shard := range picks {
			picks[shard].Hashes, picks[shard].Limit = hashes, depth
		}
		tallies, err := f.tally(ctx, asked, at, picks)
		if err != nil {
			return nil, err
		}
		all, next := joinTallies(tallies)
		if partial := partialGroups(all, totals, wanted); len(partial) > 0 {
			maps.Copy(wanted, partial)
			continue
		}
		shown := all.Shown(nil)
		shown = shown[:min(limit, len(shown))]
		reached := len(shown) == limit && shown[limit-1].Count >= least
		switch {
		case reached && (next == "" || shown[limit-1].Count > least || shown[limit-1].Value <= next), next == "" && least == 0:
			return shown, nil
		case next != "":
			depth *= pickFactor
		default:
			// Hashes collide, which made some total too high.
			least = nthHighest(totals.Counts, len(wanted)+2*depth)
			depth *= pickFactor
			picks, wanted = picksAt(least, totals, sketches)
		}
	}
}

// nthHighest returns the n-th highest count, from 1, or 0 if there are fewer.
func nthHighest(counts []int, n int) int {
	highest, least := make([]int, 0, 2*min(n, len(counts))), 0
	trim := func() {
		if len(highest) >= n {
			slices.SortFunc(highest, func(a, b int) int { return b - a })
			highest, least = highest[:n], highest[n-1]
		}
	}
	for _, count := range counts {
		if count > least {
			highest = append(highest, count)
		}
		if len(highest) == 2*n {
			trim()
		}
	}
	trim()
	return least
}

// picksAt marks each shard's groups whose total is least, and returns the hashes of those above it.
func picksAt(least int, totals shardapi.Sketch, sketches []shardapi.Sketch) (_ []shardapi.Pick, above map[uint64]bool) {
	picks, above := make([]shardapi.Pick, len(sketches)), map[uint64]bool{}
	for shard, sketch := range sketches {
		tied, at := make([]byte, (len(sketch.Hashes)+7)/8), 0
		for i, hash := range sketch.Hashes {
			for totals.Hashes[at] != hash {
				at++
			}
			if total := totals.Counts[at]; total == least {
				tied[i/8] |= 1 << (i % 8)
			} else if total > least {
				above[hash] = true
			}
		}
		picks[shard].Tied = tied
	}
	return picks, above
}

// joinTallies returns the counts of all shards, and the first spelling that any left out.
func joinTallies(tallies []shardapi.Tally) (all shardapi.Counts, next string) {
	for _, tally := range tallies {
		all.List = append(all.List, tally.Counts...)
		if tally.Next != "" && (next == "" || tally.Next < next) {
			next = tally.Next
		}
	}
	return all, next
}

// partialGroups returns the hashes of the groups, other than the wanted, that only some of their shards sent.
func partialGroups(all shardapi.Counts, totals shardapi.Sketch, wanted map[uint64]bool) map[uint64]bool {
	received, partial := map[uint64]int{}, map[uint64]bool{}
	for _, count := range all.List {
		received[shardapi.GroupHash(cmp.Or(count.Group, count.Value))] += count.Count
	}
	for hash, count := range received {
		if at, found := slices.BinarySearch(totals.Hashes, hash); found && count < totals.Counts[at] && !wanted[hash] {
			partial[hash] = true
		}
	}
	return partial
}
