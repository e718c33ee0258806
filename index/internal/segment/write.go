package segment

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"bole/common/schema"
	"bole/index/internal/docvalues"
	"bole/index/internal/pinyin"
	"bole/index/internal/postings"
	"bole/index/internal/segfile"
	"bole/index/internal/shardapi"
	"bole/index/internal/termdict"
)

// Build writes the segment. The builder must not be used again.
func (b *Builder) Build() (*Segment, error) {
	w := b.dir.NewWriter()
	writeErr := segfile.Recover(nil, func() error { return b.writeRecords(w) })
	file, err := w.Finish()
	if err != nil {
		return nil, errors.Join(writeErr, err)
	}
	if writeErr != nil {
		file.Close()
		return nil, writeErr
	}
	return Open(file, b.collection)
}

func (b *Builder) writeRecords(w *segfile.Writer) error {
	// order has, by docID, the index at which the record was added.
	var order []int
	var space *postings.DocSpace
	if b.collection.KeyForms == nil {
		order = lastOfEach(b.numbers)
		space = postings.NewDocSpace(pick(b.numbers, order))
	} else {
		order = lastOfEach(b.texts)
		space = postings.NewDocSpace(numbers[uint64](len(order)))
		(&docvalues.Builder{Values: pick(b.texts, order)}).Write(w, keysName)
	}
	segfile.Put(w, digestsSection, pick(b.digests, order))
	docvalues.WriteRowIDs(w, pick(b.rows, order))
	if len(b.links) > 0 {
		segfile.Put(w, linksSection, sortLinks(renumberLinks(b.links[:0], b.links, inverse(order, b.count, 0))))
	}
	b.numbers, b.texts, b.digests, b.rows, b.links = nil, nil, nil, nil, nil
	err := b.write(w, "", space, order)
	for _, nested := range b.nested {
		err = cmp.Or(err, nested.writeRows(w, order))
	}
	return err
}

// lastOfEach returns the index of the last of each distinct key, in the order of the keys.
func lastOfEach[K cmp.Ordered](keys []K) []int {
	order := numbers[int](len(keys))
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(keys[i], keys[j]), j-i) })
	return slices.CompactFunc(order, func(i, j int) bool { return keys[i] == keys[j] })
}

// write writes a space and its fields, in sections whose names begin with prefix. order has the record of each docID.
func (b *fieldsBuilder) write(w *segfile.Writer, prefix string, space *postings.DocSpace, order []int) (err error) {
	// Lists copy the postings, so every attribute is packed before the first is made.
	for i := range b.columns {
		field, name := &b.collection.Fields[i], prefix+strconv.Itoa(i)
		if field.Type == schema.Text {
			err = cmp.Or(err, b.coders[i].text.Write(w, name, order))
		}
		b.columns[i].Values = b.coders[i].values
		b.coders[i], b.columns[i] = coder{}, *b.columns[i].Select(order)
		b.columns[i].SortValues(field)
		if field.Type != schema.Enum {
			continue
		}
		w.Begin(name + bitsSection)
		if field.List() {
			continue
		}
		if bits, packed := space.Pack(b.columns[i].Codes, len(b.columns[i].Values)); packed {
			segfile.Append(w, []uint64{uint64(bits.Shift), bits.Mask})
		}
	}
	space.Write(w, prefix)
	for i := range b.columns {
		// The rows of a join are only filtered.
		writeField(w, prefix+strconv.Itoa(i), &b.collection.Fields[i], space, &b.columns[i], prefix == "")
		if column := &b.columns[i]; prefix == "" && b.collection.Fields[i].Type == schema.Enum {
			writeGroups(w, strconv.Itoa(i), len(column.Values), func(code int) string { return column.Values[code] })
			column.WriteOrder(w, strconv.Itoa(i), pinyin.SortKey)
		}
		b.columns[i] = docvalues.Builder{}
	}
	return err
}

func pick[T any](values []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = values[index]
	}
	return picked
}

// writeField writes a column and the inverted index that follows from it.
func writeField(w *segfile.Writer, name string, field *schema.Field, space *postings.DocSpace, column *docvalues.Builder, suggested bool) {
	column.Write(w, name)
	if field.Type.Ranged() {
		docvalues.WriteNumericIndex(w, name, space, column)
		return
	}
	counts := column.Counts()
	segfile.Put(w, name+countsSection, counts)
	if field.Type == schema.Enum {
		space.WriteInverted(w, name, counts, column.Of)
	}
	if !hasDict(field) {
		return
	}
	terms := termdict.Write(w, name, column.Values, counts)
	if suggested {
		terms.WriteTries(w, name)
	}
	writeGroups(w, name+termsName, len(counts), func(code int) string { return terms.Texts[terms.ByCode[code]] })
	if field.Type != schema.Tags {
		return
	}
	var ids []uint32
	space.WriteInverted(w, name, terms.DocFreqs, func(docID int) []uint32 {
		ids = ids[:0]
		for _, code := range column.Of(docID) {
			ids = append(ids, uint32(terms.ByCode[code]))
		}
		return ids
	})
}

func writeGroups(w *segfile.Writer, name string, count int, groupOf func(code int) string) {
	type entry struct {
		hash uint64
		code uint32
	}
	entries := make([]entry, count)
	for code := range entries {
		entries[code] = entry{shardapi.GroupHash(groupOf(code)), uint32(code)}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.hash, b.hash) })
	groups := Groups{make([]uint32, count), make([]uint64, count)}
	for i, e := range entries {
		groups.Codes[i], groups.Hashes[i] = e.code, e.hash
	}
	segfile.Put(w, name+groupCodesSection, groups.Codes)
	segfile.Put(w, name+groupHashesSection, groups.Hashes)
}
