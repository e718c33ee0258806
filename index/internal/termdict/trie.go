package termdict

import (
	"cmp"
	"slices"

	"bole/index/internal/segfile"
)

// trie is a sorted list of keys, which an automaton walks: a node is the range of keys
// that share their first symbols. A key is a term, or its end, with one symbol for a character.
type trie struct {
	// symbols has each term's in turn, with endOfKey after them.
	symbols segfile.Lazy[uint16]
	// These are by key. A head has its first symbols, so the widest nodes are read in sequence.
	heads  segfile.Lazy[uint64]
	starts segfile.Lazy[uint32]
	// owners has the key's term, doubled, and plus one unless the key is all of the term.
	owners segfile.Lazy[uint32]
}

const (
	endOfKey    = 0
	headSymbols = 4
)

func openTrie(f *segfile.File, name string) *trie {
	return &trie{
		segfile.LazyArray[uint16](f, name+".symbols"), segfile.LazyArray[uint64](f, name+".heads"),
		segfile.LazyArray[uint32](f, name+".starts"), segfile.LazyArray[uint32](f, name+".owners"),
	}
}

type trieKey struct {
	head         uint64
	start, owner uint32
}

type trieBuilder struct {
	symbols []uint16
	keys    []trieKey
}

// beginKey starts a key at the next symbol. A term's first key is the whole.
func (b *trieBuilder) beginKey(term int) {
	key := trieKey{start: uint32(len(b.symbols)), owner: uint32(term) << 1}
	if len(b.keys) > 0 && b.keys[len(b.keys)-1].owner>>1 == uint32(term) {
		if b.keys[len(b.keys)-1].start == key.start {
			return
		}
		key.owner++
	}
	b.keys = append(b.keys, key)
}

func (b *trieBuilder) write(w *segfile.Writer, name string) {
	b.sort(b.keys, 0)
	heads, starts, owners := make([]uint64, len(b.keys)), make([]uint32, len(b.keys)), make([]uint32, len(b.keys))
	for i, key := range b.keys {
		heads[i], starts[i], owners[i] = key.head, key.start, key.owner
	}
	segfile.Put(w, name+".symbols", b.symbols)
	segfile.Put(w, name+".heads", heads)
	segfile.Put(w, name+".starts", starts)
	segfile.Put(w, name+".owners", owners)
}

// sort orders keys that agree up to a depth, and leaves in each head the symbols from there on.
func (b *trieBuilder) sort(keys []trieKey, depth int) {
	for i := range keys {
		keys[i].head = 0
		for at, symbol := range b.symbols[int(keys[i].start)+depth:] {
			if at == headSymbols || symbol == endOfKey {
				break
			}
			keys[i].head |= uint64(symbol) << (48 - 16*at)
		}
	}
	slices.SortFunc(keys, func(a, b trieKey) int { return cmp.Compare(a.head, b.head) })
	for len(keys) > 0 {
		head, same := keys[0].head, 1
		for same < len(keys) && keys[same].head == head {
			same++
		}
		if same > 1 && uint16(head) != endOfKey {
			b.sort(keys[:same], depth+headSymbols)
			for i := range same {
				keys[i].head = head
			}
		}
		keys = keys[same:]
	}
}

// verdict is what an automaton makes of a node.
type verdict int

const (
	reject verdict = iota
	descend
	// acceptWhole takes the terms that have one of the node's keys as their whole key.
	acceptWhole
	// acceptAll takes the terms of all the node's keys.
	acceptAll
)

// automaton judges the node that a symbol leads to from the last one that it descended to
// at that depth. The root has depth 0. It must not descend on endOfKey.
type automaton func(depth int, symbol uint16) verdict

type walker struct {
	trie   *trie
	heads  []uint64
	step   automaton
	found  []int32
	starts []uint32
}

// walk appends the terms that an automaton accepts, in no order and with repeats.
func (t *trie) walk(found []int32, step automaton) []int32 {
	w := walker{t, t.heads.Slice(0, t.heads.Len()), step, found, t.starts.Slice(0, t.starts.Len())}
	w.visit(0, len(w.heads), 0)
	return w.found
}

func (w *walker) symbol(key, depth int) uint16 {
	if depth < headSymbols {
		return uint16(w.heads[key] >> (48 - 16*depth))
	}
	at := int(w.starts[key]) + depth
	return w.trie.symbols.Slice(at, at+1)[0]
}

func (w *walker) visit(from, to, depth int) {
	for from < to {
		symbol := w.symbol(from, depth)
		end := w.childEnd(from, to, depth, symbol)
		switch v := w.step(depth, symbol); v {
		case reject:
		case descend:
			w.visit(from, end, depth+1)
		case acceptWhole, acceptAll:
			w.found = slices.Grow(w.found, end-from)
			for _, owner := range w.trie.owners.Slice(from, end) {
				if v == acceptAll || owner&1 == 0 {
					w.found = append(w.found, int32(owner>>1))
				}
			}
		}
		from = end
	}
}

// childEnd gallops to the first key after from that has another symbol at a depth.
func (w *walker) childEnd(from, to, depth int, symbol uint16) int {
	stride := 1
	for from+stride < to && w.symbol(from+stride, depth) == symbol {
		from, stride = from+stride, 2*stride
	}
	for to = min(to, from+stride); from+1 < to; {
		if middle := (from + to) / 2; w.symbol(middle, depth) == symbol {
			from = middle
		} else {
			to = middle
		}
	}
	return to
}
