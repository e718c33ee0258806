package read

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// sampleObjects is how many objects the explorer sees before it says which members are lists of tags.
	sampleObjects = 1000
	// tagChars is the greatest mean length of a tag. Longer items are prose.
	tagChars = 30
)

// jsonSample buffers a file's first objects, so that each array member is typed once, as tags or as prose.
type jsonSample struct {
	buffered []bufferedObject
	bytes    int
	lists    map[string]*listTally
	// shown is the line of the last row that was shown, or 0 while objects are buffered.
	shown int
}

type bufferedObject struct {
	line int
	flat *flatObject
}

// listTally counts the items of one member's lists.
type listTally struct {
	items, chars, sentences int
	// words says that some item is neither a number nor a date.
	several, words bool
}

func (t *listTally) prose() bool { return t.chars > tagChars*t.items || 5*t.sentences > t.items }

func (o *objects) show(line int, flat *flatObject, size int) {
	s := &o.sample
	s.buffered, s.bytes = append(s.buffered, bufferedObject{line, flat}), s.bytes+size
	if s.shown > 0 || len(s.buffered) == sampleObjects || s.bytes > maxLineBytes {
		o.flush()
	}
}

// flush shows the objects that are buffered.
func (o *objects) flush() {
	s := &o.sample
	for _, object := range s.buffered {
		s.tally(object.flat)
	}
	for _, object := range s.buffered {
		var cells []Cell
		for _, m := range object.flat.members {
			if len(m.values) > 0 || !slices.Contains(object.flat.parents, m.name) {
				cells = append(cells, s.cell(&m))
			}
		}
		// The explorer tells rows apart by their lines, and one line may hold many.
		s.shown = max(object.line, s.shown+1)
		o.visit(Row{Location: Location{o.name, s.shown}, Cells: cells})
	}
	s.buffered = s.buffered[:0]
}

func (s *jsonSample) tally(flat *flatObject) {
	if s.lists == nil {
		s.lists = map[string]*listTally{}
	}
	for _, m := range flat.members {
		t := s.lists[m.name]
		if t == nil && m.listed && len(s.lists) < sampleObjects {
			t = &listTally{}
			s.lists[strings.Clone(m.name)] = t
		}
		if t == nil || s.shown > 0 && t.items > 0 {
			continue
		}
		texts := m.texts()
		t.several = t.several || len(texts) > 1
		for _, text := range texts {
			t.items, t.chars = t.items+1, t.chars+utf8.RuneCountInString(text)
			t.words = t.words || strings.Trim(text, "0123456789+-.,:/ TZ年月日") != ""
			if strings.ContainsAny(text, "。，；！？\n") || strings.Count(text, " ") >= 5 {
				t.sentences++
			}
		}
	}
}

// cell shows prose as lines of one text, and a nested number or date that never has others beside it as itself.
func (s *jsonSample) cell(m *member) Cell {
	texts, t := m.texts(), s.lists[m.name]
	if !m.listed || t == nil || t.prose() || m.nested && !t.several && !t.words && len(texts) < 2 {
		return Cell{Heading: m.name, Text: strings.Join(texts, "\n")}
	}
	return Cell{Heading: m.name, List: texts}
}
