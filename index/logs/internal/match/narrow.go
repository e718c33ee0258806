package match

import (
	"bytes"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"bole/common/query"
)

// Index leads from words to the blocks that may hold them.
type Index interface {
	// Blocks returns a set that the caller may change.
	Blocks(key uint64) (*bitset.BitSet, error)
	// Runs returns the long stretches of letters, each followed by a line end.
	Runs() ([]byte, error)
}

// A term is narrowed by at most maxKeys keys, and a partial word by at most maxCompletions, since each is a read of the store.
const maxKeys, maxCompletions = 8, 32

// Narrow returns at least the blocks that have a match, or nil for all.
func (q *Query) Narrow(index Index) (*bitset.BitSet, error) { return narrow(&q.tree, index) }

func narrow(node *query.Node, index Index) (*bitset.BitSet, error) {
	switch node.Op {
	case query.OpNot:
		return nil, nil
	case query.OpAnd:
		return intersect(len(node.Args), func(i int) (*bitset.BitSet, error) { return narrow(&node.Args[i], index) })
	case query.OpOr:
		return unite(len(node.Args), func(i int) (*bitset.BitSet, error) { return narrow(&node.Args[i], index) })
	}
	var words Words
	t := termOf(node)
	words.read(t.text, !t.boundStart, !t.boundEnd)
	keys, lone := words.Keys, map[uint64]bool{}
	for _, r := range node.Text {
		lone[chineseKey(r, 0)] = true
	}
	if others := slices.DeleteFunc(slices.Clone(keys), func(key uint64) bool { return lone[key] }); len(others) > 0 {
		keys = others
	}
	// In a pasted line, what is rare mostly comes last.
	keys = keys[max(len(keys)-maxKeys, 0):]
	partial := slices.DeleteFunc(words.Runs, func(run []byte) bool { return slices.Contains(words.Keys, keyOf(run)) })
	return intersect(len(keys)+min(len(partial), maxKeys), func(i int) (*bitset.BitSet, error) {
		if i < len(keys) {
			return index.Blocks(keys[len(keys)-1-i])
		}
		return completing(partial[i-len(keys)], index)
	})
}

// completing returns the blocks that have some letters within a longer stretch.
func completing(letters []byte, index Index) (*bitset.BitSet, error) {
	runs, err := index.Runs()
	if err != nil {
		return nil, err
	}
	var keys []uint64
	for line := range bytes.Lines(runs) {
		if run := line[:len(line)-1]; bytes.Contains(run, letters) || string(run) == anyRun {
			keys = append(keys, keyOf(run))
		}
	}
	if len(keys) > maxCompletions {
		return nil, nil
	}
	return unite(len(keys), func(i int) (*bitset.BitSet, error) { return index.Blocks(keys[i]) })
}

// intersect stops at one block, which costs no more to read than a further set.
func intersect(count int, set func(i int) (*bitset.BitSet, error)) (common *bitset.BitSet, _ error) {
	for i := 0; i < count && (common == nil || common.Count() > 1); i++ {
		switch next, err := set(i); {
		case err != nil:
			return nil, err
		case common == nil:
			common = next
		case next != nil:
			common.InPlaceIntersection(next)
		}
	}
	return common, nil
}

func unite(count int, set func(i int) (*bitset.BitSet, error)) (*bitset.BitSet, error) {
	all := new(bitset.BitSet)
	for i := range count {
		next, err := set(i)
		if next == nil {
			return nil, err
		}
		all.InPlaceUnion(next)
	}
	return all, nil
}
