package exec

import (
	"context"
	"math/bits"
	"slices"

	"bole/common/query"
	"bole/index/internal/segment"
	"bole/index/internal/shardapi"
	"bole/index/internal/textindex"
)

// Stats counts what BM25 needs to know of the live records of some segments. It reads no positions.
func Stats(ctx context.Context, work *Workspace, segments []*segment.LiveSegment, phrases []query.Phrase, stats *shardapi.Stats) error {
	patterns, terms, texts := work.text.compile(phrases), 0, len(stats.Filled)
	stats.Terms = make([]int, len(patterns))
	for i := range patterns {
		stats.Terms[i] = patterns[i].Terms()
		terms += stats.Terms[i]
	}
	stats.TermDocFreqs = make([]int, terms*texts)
	if slices.ContainsFunc(phrases, func(p query.Phrase) bool { return p.Tags }) {
		stats.TagDocFreqs = make([]int, len(phrases))
	}
	for _, s := range segments {
		stats.Records += s.Len()
		if err := countInTags(ctx, work, s, phrases, stats.TagDocFreqs); err != nil {
			return err
		}
		for text, field := range s.Texts {
			stats.Filled[text] += s.Text().Filled[text]
			stats.Tokens[text] += s.Text().Tokens[text]
			s.Fields[field].Text.Prefetch(patterns)
			at := text
			for i := range patterns {
				for term := range patterns[i].Terms() {
					phrase, err := work.text.resolver.Term(ctx, s.Fields[field].Text, s.Segment, &patterns[i], term)
					if err != nil {
						return err
					}
					stats.TermDocFreqs[at] += liveDocFreq(ctx, &work.text.reader, s, &phrase)
					at += texts
				}
			}
			work.text.resolver.Reset()
		}
	}
	return ctx.Err()
}

// countInTags adds the live records of a segment whose tags or enums hold each phrase that asks for it.
func countInTags(ctx context.Context, work *Workspace, s *segment.LiveSegment, phrases []query.Phrase, counts []int) error {
	for i := range counts {
		if phrases[i].Tags {
			holders, err := match(ctx, work, s, new(phrases[i].InTags()))
			if err != nil {
				return err
			}
			counts[i] += holders.Len()
		}
	}
	return nil
}

// Prefetch readies the look-ups of a search that does not follow Stats at once.
func Prefetch(work *Workspace, segments []*segment.LiveSegment, phrases []query.Phrase) {
	for _, s := range segments {
		for _, field := range s.Texts {
			s.Fields[field].Text.Prefetch(work.text.compile(phrases))
		}
	}
}

// liveDocFreq counts the live records of a phrase that is at most one list.
func liveDocFreq(ctx context.Context, reader *textindex.Reader, s *segment.LiveSegment, phrase *textindex.Phrase) int {
	if s.Len() == s.Size() || phrase.MaxDocFreq() == 0 {
		return phrase.MaxDocFreq()
	}
	live, count := s.Text(), 0
	switch bitmap := phrase.List().Bitmap(); {
	case bitmap == nil:
		for reader.Start(phrase, live.Minority, false); reader.Next(ctx); {
			count += len(reader.Docs())
		}
	case len(live.Minority.Docs) < len(bitmap):
		for _, doc := range live.Minority.Docs {
			count += int(bitmap[doc>>6] >> (doc & 63) & 1)
		}
	default:
		for i, word := range bitmap {
			count += bits.OnesCount64(word & live.Minority.Bitmap[i])
		}
	}
	if live.MinorityIsLive {
		return count
	}
	return phrase.MaxDocFreq() - count
}
