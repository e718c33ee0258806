package read

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bole/common/schema"
	"bole/common/table"
	"bole/doc2db/internal/cell"
)

// namedSpellings is how many spellings a note names.
const namedSpellings = 5

// rawRecord is a row's text by field. Its members are exported for gob.
type rawRecord struct {
	Location Location
	Key      string
	Values   []string
	Keep     []bool
	// Stored has, by field, the number behind a sheet's cell, where its text does not tell it.
	Stored map[int]string
	// HasNull is set for a format with a null of its own, in which "NULL" is text.
	HasNull bool
}

// tally counts the cells of one field that a note will mention.
type tally struct {
	count     int
	first     Location
	spellings []string
}

func (t *tally) add(location Location, text string) {
	t.count++
	t.first = cmp.Or(t.first, location)
	if len(t.spellings) < namedSpellings && !slices.Contains(t.spellings, text) {
		t.spellings = append(t.spellings, strings.Clone(text))
	}
}

// fieldValues gathers what one file's cells reveal about a field.
type fieldValues struct {
	// column is nil unless the field is a number or a time.
	column                                 *cell.Column
	failed, unknown, ambiguous, dayNumbers tally
}

// valueReader turns one file's raw records into changes.
type valueReader struct {
	coll   *schema.Collection
	fields []fieldValues
	// buffered has every record from the first with an ambiguous cell on, since any later cell may settle it.
	buffered spool
}

func newValueReader(coll *schema.Collection) *valueReader {
	v := &valueReader{coll: coll}
	if coll == nil {
		return v
	}
	v.fields = make([]fieldValues, len(coll.Fields))
	for i := range coll.Fields {
		if coll.Fields[i].Type.Ranged() {
			v.fields[i].column = cell.NewColumn(&coll.Fields[i])
		}
	}
	return v
}

func (r *rawRecord) setStored(field int, number string) {
	if r.Stored == nil {
		r.Stored = map[int]string{}
	}
	r.Stored[field] = number
}

func (r *rawRecord) value(field int) cell.Value {
	_, numeric := r.Stored[field]
	return cell.Value{Text: schema.Trim(r.Values[field]), Numeric: numeric}
}

// observe shows a record to its columns, and reports whether it must wait for the end of the file.
func (v *valueReader) observe(raw *rawRecord) (wait bool) {
	for i := range v.fields {
		f := &v.fields[i]
		ambiguous := f.column != nil && f.column.Observe(raw.value(i))
		if ambiguous {
			wait = true
			if v.coll.Fields[i].Type == schema.Number && !raw.HasNull {
				f.ambiguous.add(raw.Location, raw.Values[i])
			}
		}
	}
	return wait || v.buffered.used()
}

// item validates a record, whose Values it takes over.
func (v *valueReader) item(raw *rawRecord) Item {
	item := Item{MadeKey: v.coll.ContentKeys && !filled(raw.Key)}
	var written []string
	if item.MadeKey {
		raw.Key, written = "0", slices.Clone(raw.Values)
	}
	if v.coll.KeyColumns != nil && !filled(raw.Key) {
		raw.Key, item.Err = keyOfCells(v.coll, raw.Values)
		if item.Err != nil {
			return item
		}
	} else if v.coll.KeyForms == nil {
		raw.Key = cell.ExpandExponent(raw.Key)
	}
	for i := range v.fields {
		if err := v.readCell(raw, i, item.MadeKey); err != nil {
			item.Err = err
			return item
		}
	}
	record, err := v.coll.NewRecord(raw.Key, raw.Values)
	if item.MadeKey && err == nil {
		record.Key = schema.Key{Number: contentKey(v.coll, hashedValues(v.coll, written, raw.Stored, record.Values))}
		if v.coll.KeyForms != nil {
			record.Key, err = v.coll.ParseKey(strconv.FormatUint(record.Key.Number, 10))
		}
	}
	item.Change, item.Err = table.Change{Record: record, Keep: raw.Keep}, err
	return item
}

// readCell replaces a cell's text with what it means.
func (v *valueReader) readCell(raw *rawRecord, i int, madeKey bool) (err error) {
	field, f, value := &v.coll.Fields[i], &v.fields[i], raw.value(i)
	switch text := value.Text; {
	case text == "":
	case cell.IsError(text):
		f.failed.add(raw.Location, text)
		raw.Values[i] = ""
		// A content key hashes the error too, so no stored row under that key has a value to keep.
		if !madeKey {
			keep := make([]bool, len(raw.Values))
			copy(keep, raw.Keep)
			keep[i], raw.Keep = true, keep
		}
	case !raw.HasNull && cell.IsNull(text), f.column != nil && cell.IsPlaceholder(text):
		f.unknown.add(raw.Location, text)
		raw.Values[i] = ""
	case f.column != nil:
		if field.Type == schema.Time && cell.IsDayNumber(text) {
			f.dayNumbers.add(raw.Location, text)
		}
		raw.Values[i], err = f.column.Parse(value)
	case field.Type == schema.Tags:
		if items, ok := cell.List(text); ok {
			raw.Values[i] = strings.Join(items, field.Separator)
		}
	}
	return err
}

// notes tells of the cells that were not taken as written, once for each field and cause.
func (v *valueReader) notes() (notes []Item) {
	for i, f := range v.fields {
		add := func(t tally, outcome string) {
			if t.count == 0 {
				return
			}
			cells := "1 cell"
			if t.count > 1 {
				cells = fmt.Sprintf("%d cells, from this one on,", t.count)
			}
			notes = append(notes, Item{Location: t.first, Note: fmt.Sprintf("%s has %s such as %.40q: %s", v.coll.Fields[i].Name, cells, t.spellings, outcome)})
		}
		add(f.failed, "a formula failed, so stored rows keep their value, and new rows get none")
		add(f.unknown, "read as unknown")
		add(f.dayNumbers, "read as a spreadsheet's day numbers, in which 46023 is 2026-01-01")
		if f.column != nil && f.column.MarkAssumed() {
			add(f.ambiguous, "no cell shows the column's decimal mark, so it is taken to be the point")
		}
	}
	return notes
}

// emitRaw emits a record as good or bad, now or at the end of the file.
func (s source) emitRaw(raw *rawRecord) error {
	if !s.values.observe(raw) {
		return s.emit(raw.Location.Line, s.values.item(raw))
	}
	if err := s.values.buffered.add(raw); err != nil {
		return s.errorf(raw.Location.Line, "%w", err)
	}
	return nil
}

// finishValues emits the records that waited, and then the notes on cells. It
// does so after an early stop too, and returns that cause first.
func (s source) finishValues(stopped error) error {
	emit := func(location Location, item Item) error {
		s.name = location.Source
		return s.emit(location.Line, item)
	}
	err := s.values.buffered.drain(func(raw *rawRecord) error { return emit(raw.Location, s.values.item(raw)) })
	for _, note := range s.values.notes() {
		if err == nil {
			err = emit(note.Location, note)
		}
	}
	return cmp.Or(stopped, err)
}
