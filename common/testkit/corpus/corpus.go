// Package corpus makes up people's profiles, for the sample, tests and benchmarks.
package corpus

import (
	"encoding/csv"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// The arguments of Generate that give data/doc.txt.
const (
	SampleSeed = 1
	SampleRows = 20_000
)

// Profile is one person. An empty Gender or Degree is unknown.
type Profile struct {
	UID                  uint32
	Tags                 []string
	Gender, Degree, City string
}

// Generate yields rows profiles with distinct uids. They depend on the seed
// alone: a smaller corpus is the start of a larger one.
func Generate(seed uint64, rows int) iter.Seq[Profile] {
	return func(yield func(Profile) bool) {
		g := newGenerator(seed)
		for range rows {
			if !yield(g.next()) {
				return
			}
		}
	}
}

// Write writes profiles as CSV with no header: uid, keywords, gender, degree, city.
func Write(w io.Writer, profiles iter.Seq[Profile]) error {
	out := csv.NewWriter(w)
	for p := range profiles {
		uid := strconv.FormatUint(uint64(p.UID), 10)
		if err := out.Write([]string{uid, strings.Join(p.Tags, "|"), p.Gender, p.Degree, p.City}); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

type generator struct {
	random                     *rand.Rand
	serial                     uint32
	trades                     choice[*trade]
	industries, cities, traits choice[string]
}

func newGenerator(seed uint64) *generator {
	random := rand.New(rand.NewPCG(seed, 0))
	return &generator{
		random:     random,
		serial:     random.Uint32(),
		trades:     parseTrades(),
		industries: zipf(uncommented(industriesText), 1),
		cities:     zipf(uncommented(citiesText), 0),
		traits:     zipf("英语 应届生 可出差 远程 团队管理 兼职 实习 外企 国企 创业 留学 CET-6", 1),
	}
}

func (g *generator) next() Profile {
	g.serial++
	t := g.trades.draw(g.random)
	p := Profile{UID: scatter(g.serial), Degree: t.degrees.draw(g.random), City: g.cities.draw(g.random)}
	switch {
	case g.percent(4):
	case g.percent(t.percentWomen):
		p.Gender = "女"
	default:
		p.Gender = "男"
	}

	add := func(tag string) {
		if !slices.ContainsFunc(p.Tags, func(has string) bool { return strings.EqualFold(has, tag) }) {
			p.Tags = append(p.Tags, tag)
		}
	}
	add(t.titles.draw(g.random))
	for range 1 + g.random.IntN(5) {
		add(t.skills.draw(g.random))
	}
	// An industry joined to a kind of work, as in 电商运营, makes the long tail.
	if g.percent(60) {
		if industry, work := g.industries.draw(g.random), t.works.draw(g.random); industry != work {
			add(industry + work)
		}
	}
	// Some people have changed trades.
	if g.percent(8) {
		add(g.trades.draw(g.random).skills.draw(g.random))
	}
	if g.percent(15) {
		add(g.traits.draw(g.random))
	}
	return p
}

func (g *generator) percent(chance int) bool {
	return g.random.IntN(100) < chance
}

// scatter spreads serial numbers over all of uint32. No two collide, since
// multiplying by an odd number and folding the high half in can both be undone.
func scatter(n uint32) uint32 {
	for range 3 {
		n *= 0x9e3779b1
		n ^= n >> 16
	}
	return n
}
