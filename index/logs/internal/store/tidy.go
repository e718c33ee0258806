package store

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"bole/index/logs/internal/blob"
	"bole/index/logs/internal/part"
)

const (
	// PartBytes is the text at which a part is full. One below smallPart is merged.
	PartBytes = 64 << 20
	smallPart = PartBytes / 4
	// While a day is being written, a merge waits for fewestMerged parts.
	fewestMerged, mostMerged = 8, 512
	// A merged part has at most about mostRanges, and each is a request or a file.
	mostRanges = 1 << 16
	// indexDue is when a writer that has not written a part's index is taken for dead.
	indexDue = time.Minute
)

// Tidy merges a day's small parts, removes those that are superseded, and writes the indexes that a crash has left
// out. With settled it takes the day for finished. Any number may run at once, beside any writer.
func (s *Store) Tidy(ctx context.Context, stream, day string, settled bool) (err error) {
	// A part that proves damaged is left out, or it would keep all others from merging.
	damaged := map[string]bool{}
	for merged := true; merged && err == nil; {
		err = s.WithDay(ctx, stream, day, func(d *Day) error {
			for _, m := range d.superseded {
				if err := s.remove(ctx, m.Path); err != nil {
					return err
				}
			}
			sound := &Day{Members: slices.DeleteFunc(slices.Clone(d.Members), func(m *Member) bool { return damaged[m.Path] })}
			chosen := sound.mergeable(settled)
			merged = chosen != nil
			if merged {
				return s.merge(ctx, stream, day, chosen, damaged)
			}
			for _, m := range d.Members {
				if _, written := levelOf(m.Part); m.Files.Index == part.Absent && time.Since(written) > indexDue {
					if err := s.remakeIndex(ctx, m.Part); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return err
}

func (s *Store) remakeIndex(ctx context.Context, p *part.Part) error {
	index, err := p.MakeIndex(ctx)
	if err != nil {
		return err
	}
	return blob.Write(ctx, s.Files, p.Path+part.IndexSuffix, index)
}

// mergeable returns the parts of the next merge, or nil.
func (d *Day) mergeable(settled bool) (chosen []*part.Part) {
	if settled {
		chosen = d.overlapping()
	}
	if chosen != nil {
		return chosen
	}
	sizes := map[*part.Part]int64{}
	for _, m := range d.Members {
		// An entry weighs at least as much as its range, which every search of the day goes through.
		if size := m.Bytes() + int64(len(m.Ranges))*(PartBytes/mostRanges); size < smallPart {
			sizes[m.Part], chosen = size, append(chosen, m.Part)
		}
	}
	slices.SortFunc(chosen, func(a, b *part.Part) int { return cmp.Compare(sizes[a], sizes[b]) })
	// A part joins smaller ones only if they add half to it, so an entry is copied few times.
	count, sum := 0, int64(0)
	for i, p := range chosen[:min(len(chosen), mostMerged)] {
		if sum+sizes[p] > PartBytes {
			break
		} else if sizes[p] <= max(2*sum, smallPart/64) {
			count = i + 1
		}
		sum += sizes[p]
	}
	if count < 2 || count < fewestMerged && !settled {
		return nil
	}
	return chosen[:count]
}

// overlapping returns a part that has hidden entries, and one that hides them. Those would show twice in zstdcat.
func (d *Day) overlapping() []*part.Part {
	for _, m := range d.Members {
		for _, other := range d.Members {
			if m.hidden != nil && other != m && slices.ContainsFunc(other.Ranges, func(r part.Range) bool { return m.Hides(r.Origin, r.From, r.To) }) {
				return []*part.Part{m.Part, other.Part}
			}
		}
	}
	return nil
}

// merge writes a part that supersedes some. It leaves out only what they hide from each other, since its ranges
// may then win over those of any other part. It gives up at a damaged part, and notes that.
func (s *Store) merge(ctx context.Context, stream, day string, parts []*part.Part, damaged map[string]bool) error {
	var ranges []part.Range
	highest := 0
	for _, p := range parts {
		level, _ := levelOf(p)
		ranges, highest = append(ranges, p.Ranges...), max(highest, level)
	}
	members, _ := arrange(parts)
	members = slices.DeleteFunc(members, func(m *Member) bool { return len(m.Blocks) == 0 })
	start := func(m *Member) Key {
		run := m.Blocks[0].Runs[0]
		return Key{m.Blocks[0].First, run.Began, run.ID, run.Offset}
	}
	slices.SortFunc(members, func(a, b *Member) int { return start(a).Compare(start(b)) })
	merged := s.Codec.NewBuilder()
	for _, m := range members {
		err := m.Each(ctx, func(b *part.Block, c *part.Contents) {
			for _, e := range m.Entries(b, c) {
				merged.Add(e.From, e.Offset, e.Time, e.Text)
			}
		})
		if errors.Is(err, part.ErrDamaged) {
			damaged[m.Path] = true
			return nil
		} else if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	if err := s.Write(ctx, stream, day, highest+1, merged, ranges); err != nil {
		return err
	}
	for _, p := range parts {
		if err := s.remove(ctx, p.Path); err != nil {
			return err
		}
	}
	return nil
}

// Untidy reports, without opening a part, whether a day has several small ones or one that lacks a file.
func (s *Store) Untidy(ctx context.Context, stream, day string) bool {
	listing, _ := s.Files.List(ctx, stream+"/"+day)
	small := 0
	for _, item := range listing {
		if path.Ext(item.Name) == part.TextSuffix && item.Size < smallPart/4 {
			small++
		}
	}
	return small > 1 || len(listing)%2 == 1
}
