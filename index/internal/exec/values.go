package exec

import (
	"bole/common/search"
	"bole/index/internal/segment"
)

// Values returns the values of searched enums that fold to any of some texts, and that a live record has. One may come several times.
func Values(segments []*segment.LiveSegment, texts []string) (values []search.Value) {
	for _, text := range texts {
		for _, s := range segments {
			for _, i := range s.Searched {
				field := &s.Fields[i]
				if field.Enum == nil {
					continue
				}
				id, found := field.Dict.Find(text)
				if !found {
					continue
				}
				for _, code := range field.Dict.Spellings(id) {
					if hasLive(s, field, code) {
						values = append(values, search.Value{Field: s.Collection.Fields[i].Name, Folded: text, Value: field.Column.CopyValue(int(code))})
					}
				}
			}
		}
	}
	return values
}

func hasLive(s *segment.LiveSegment, field *segment.Field, code int32) bool {
	for docID := range s.Space.Docs(field.Enum.Postings.Set(code), 0) {
		if s.Space.Has(s.Live, docID) {
			return true
		}
	}
	return false
}
