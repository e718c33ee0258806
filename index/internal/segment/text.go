package segment

import (
	"bole/common/query"
	"bole/index/internal/textindex"
)

// opText is the Op of a cached list that is a union of a text's.
const opText query.Op = "text"

// TextList implements textindex.Cache.
func (s *Segment) TextList(x *textindex.Index, key string, build func() (textindex.List, error)) (textindex.List, error) {
	term := Term{Op: opText, Text: key}
	for s.Fields[term.Field].Text != x {
		term.Field++
	}
	if cached := s.cache.get(term); cached != nil {
		return *cached.text, nil
	}
	list, err := build()
	if err != nil {
		return textindex.List{}, err
	}
	s.cache.put(term, &entry{List: List{text: &list}}, list.Bytes(), list.Bytes())
	return list, nil
}

// LiveText is what scoring needs to know of the live records of a segment.
type LiveText struct {
	// Minority is the deleted records or, if those are more, the live ones.
	Minority       textindex.Filter
	MinorityIsLive bool
	// Filled counts the live records that have some text, and Tokens their tokens, for each of Texts.
	Filled, Tokens []int
}

// Text returns the segment's LiveText, which the caller must not change.
func (l *LiveSegment) Text() *LiveText {
	l.textOnce.Do(l.countText)
	return &l.text
}

func (l *LiveSegment) countText() {
	t := LiveText{MinorityIsLive: 2*l.Len() < l.Size()}
	if l.Len() < l.Size() {
		minority := l.Live
		if !t.MinorityIsLive {
			minority = l.deleted()
		}
		t.Minority = textindex.Filter{Bitmap: make([]uint64, (l.Size()+63)/64), Docs: make([]uint32, 0, minority.Len())}
		for docID := range l.Space.Docs(minority, 0) {
			t.Minority.Bitmap[docID>>6] |= 1 << (docID & 63)
			t.Minority.Docs = append(t.Minority.Docs, uint32(docID))
		}
	}
	for _, field := range l.Texts {
		index, filled, tokens := l.Fields[field].Text, 0, 0
		for _, docID := range t.Minority.Docs {
			filled, tokens = filled+int(min(index.Lengths[docID], 1)), tokens+int(index.Lengths[docID])
		}
		if !t.MinorityIsLive {
			filled, tokens = index.Filled-filled, index.Tokens-tokens
		}
		t.Filled, t.Tokens = append(t.Filled, filled), append(t.Tokens, tokens)
	}
	l.text = t
}
