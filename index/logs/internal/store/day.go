package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"bole/index/logs/internal/blob"
	"bole/index/logs/internal/part"
)

// Day is one day of a stream at one moment. It is immutable.
type Day struct {
	// Members has the parts that count, and superseded those whose ranges are all hidden.
	Members, superseded []*Member
	listing             []blob.Item
}

// Member is a part within its day.
type Member struct {
	*part.Part
	// hidden has, by origin, the ranges in which another part's entries count.
	hidden map[uint64][]part.Range
}

// Hides reports whether another part's entries count anywhere from one offset of an origin up to another.
func (m *Member) Hides(origin uint64, from, to int64) bool {
	return len(m.hidden) > 0 && slices.ContainsFunc(m.hidden[origin], func(r part.Range) bool { return r.From < to && from < r.To })
}

// Overlaps reports whether some of a block's entries may be hidden.
func (m *Member) Overlaps(b *part.Block) bool {
	return len(m.hidden) > 0 && slices.ContainsFunc(b.Runs, func(run part.Run) bool { return m.Hides(run.ID, run.Offset, run.Offset+run.Bytes) })
}

// arrange decides between overlapping ranges. The one that reaches further wins, since it has seen more
// of a last entry that was still being written. Of two that end alike, that of the later name wins.
func arrange(parts []*part.Part) (members, superseded []*Member) {
	type claim struct {
		part.Range
		member int
	}
	var claims []claim
	all, counts := make([]*Member, len(parts)), make([]bool, len(parts))
	for i, p := range parts {
		all[i] = &Member{Part: p}
		for _, r := range p.Ranges {
			claims = append(claims, claim{r, i})
		}
	}
	slices.SortFunc(claims, func(a, b claim) int {
		if a.Origin != b.Origin {
			return cmp.Compare(a.Origin, b.Origin)
		}
		return cmp.Or(cmp.Compare(b.To, a.To), strings.Compare(parts[b.member].Path, parts[a.member].Path))
	})
	// taken is the least offset that a winner has. None ends sooner than the present claim, so only its end can be hidden.
	var taken int64
	for i, c := range claims {
		if i == 0 || c.Origin != claims[i-1].Origin {
			taken = math.MaxInt64
		}
		if m := all[c.member]; taken < c.To {
			if m.hidden == nil {
				m.hidden = map[uint64][]part.Range{}
			}
			m.hidden[c.Origin] = append(m.hidden[c.Origin], part.Range{From: max(taken, c.From), To: c.To})
		}
		counts[c.member], taken = counts[c.member] || c.From < taken, min(taken, c.From)
	}
	for i, m := range all {
		if counts[i] {
			members = append(members, m)
		} else {
			superseded = append(superseded, m)
		}
	}
	return members, superseded
}

// Has reports whether some part has a range of an origin.
func (d *Day) Has(origin uint64) bool {
	return slices.ContainsFunc(d.Members, func(m *Member) bool {
		return slices.ContainsFunc(m.Ranges, func(r part.Range) bool { return r.Origin == origin })
	})
}

// maxTries bounds how often work starts over because a part went, as it does in a merge or a drop.
const maxTries = 8

// WithDay calls use with a day as it is now, and again for as long as its parts vanish under use.
func (s *Store) WithDay(ctx context.Context, stream, day string, use func(*Day) error) error {
	for tries := 1; ; tries++ {
		d, err := s.open(ctx, stream+"/"+day)
		if err == nil {
			err = use(d)
		}
		if !errors.Is(err, fs.ErrNotExist) || tries == maxTries {
			return err
		}
		s.days.Del(stream + "/" + day)
		time.Sleep(time.Duration(tries-1) * 5 * time.Millisecond)
	}
}

// parallelOpens is how many of a day's parts are opened at once.
const parallelOpens = 8

func (s *Store) open(ctx context.Context, folder string) (*Day, error) {
	listing, err := s.Files.List(ctx, folder)
	if err != nil || len(listing) == 0 {
		return new(Day), err
	}
	known := map[part.Files]*part.Part{}
	if last, cached := s.days.Get(folder); cached && slices.Equal(last.listing, listing) {
		return last, nil
	} else if cached {
		for _, m := range last.Members {
			known[m.Files] = m.Part
		}
	}
	files, err := s.partsOf(ctx, folder, listing)
	if err != nil {
		return nil, err
	}
	parts := make([]*part.Part, len(files))
	var opening errgroup.Group
	opening.SetLimit(parallelOpens)
	for i := range files {
		parts[i] = known[files[i]]
		if parts[i] == nil {
			opening.Go(func() (err error) {
				parts[i], err = s.Codec.Open(ctx, s.Files, files[i])
				return err
			})
		}
	}
	if err := opening.Wait(); err != nil {
		return nil, err
	}
	d, cost, sound := &Day{listing: listing}, 0, true
	d.Members, d.superseded = arrange(parts)
	for _, m := range d.Members {
		if m.Text == part.Absent {
			return nil, fmt.Errorf("%s: %w, though its index does", m.Path+part.TextSuffix, fs.ErrNotExist)
		} else if err := m.CheckLength(); err != nil && m.Text > 0 {
			return nil, err
		}
	}
	for _, p := range parts {
		const perPart, perBlock, perRange = 1024, 144, 192
		cost, sound = cost+perPart+perBlock*len(p.Blocks)+perRange*len(p.Ranges), sound && p.IndexDamage == nil
	}
	// An index that is made again has the name and the size of the damaged one.
	if sound {
		s.days.SetWithTTL(folder, d, int64(cost), cacheLife)
	}
	return d, nil
}

// partsOf returns those of a day's folder, less any that are being dropped.
func (s *Store) partsOf(ctx context.Context, folder string, listing []blob.Item) (files []part.Files, _ error) {
	dropped := map[string]bool{}
	for _, item := range listing {
		name := folder + "/" + item.Name
		suffix := path.Ext(name)
		switch {
		case suffix == dropSuffix:
			var paths []string
			if err := blob.ReadJSON(ctx, s.Files, name, &paths); err != nil {
				return nil, err
			}
			for _, each := range paths {
				dropped[each] = true
			}
			continue
		case item.Folder || suffix != part.TextSuffix && suffix != part.IndexSuffix || item.Name[0] == '.':
			continue
		case len(files) == 0 || files[len(files)-1].Path+suffix != name:
			files = append(files, part.Files{Path: strings.TrimSuffix(name, suffix), Text: part.Absent, Index: part.Absent})
		}
		if last := &files[len(files)-1]; suffix == part.TextSuffix {
			last.Text = item.Size
		} else {
			last.Index = item.Size
		}
	}
	return slices.DeleteFunc(files, func(f part.Files) bool { return dropped[f.Path] }), nil
}
