package httpserver

import (
	"slices"
	"strconv"

	"github.com/bytedance/sonic/encoder"

	"bole/common/schema"
	"bole/common/search"
)

// searchReply is what a search's reply has after its total, hits and facets.
type searchReply struct {
	NextCursor string `json:"next_cursor,omitempty"`
	CorrectedQ string `json:"corrected_q,omitempty"`
	explanation
	MissingShards []int   `json:"missing_shards"`
	BehindShards  []int   `json:"behind_shards,omitempty"`
	TookMS        float64 `json:"took_ms"`
}

// maxSafeKey is the greatest whole number that JavaScript holds exactly.
const maxSafeKey = 1<<53 - 1

// jsonWriter appends JSON, and keeps its first error.
type jsonWriter struct {
	out []byte
	err error
}

func (w *jsonWriter) text(text string) { w.out = append(w.out, text...) }

// member appends some text and then a value.
func (w *jsonWriter) member(text string, value any) {
	w.text(text)
	if w.err == nil {
		w.err = encoder.EncodeInto(&w.out, value, encoder.NoValidateJSONMarshaler)
	}
}

// append appends the whole reply. Records pass through as the shards sent them, unparsed.
func (r *searchReply) append(out []byte, of *schema.Collection, facets []string, page *search.Result) ([]byte, error) {
	const aroundRecord = 64
	w := &jsonWriter{out: slices.Grow(out, page.Size()+aroundRecord*len(page.Hits)+smallBody/4)}
	w.out = strconv.AppendInt(append(w.out, `{"total":`...), int64(page.Total), 10)
	w.text(`,"hits":[`)
	w.hits(of, page.Hits)
	w.text(`],"facets":{`)
	separator := ""
	for _, name := range slices.Sorted(slices.Values(facets)) {
		field, _, _ := of.Find(name)
		w.member(separator, name)
		w.member(":", facetReply(field, page.Facets[slices.Index(facets, name)]))
		separator = ","
	}
	brace := len(w.out) + 1
	w.member("}", r)
	if w.err == nil {
		w.out[brace] = ','
	}
	return w.out, w.err
}

func (w *jsonWriter) hits(of *schema.Collection, hits []search.Hit) {
	var score []byte
	for i := range hits {
		hit := &hits[i]
		if i > 0 {
			w.text(",")
		}
		w.out = of.AppendKey(append(w.out, `{"id":`...), hit.Key)
		// A key that is no number, or that can be too large for JavaScript, is also given as a path has it.
		if of.MaxKey > maxSafeKey {
			w.member(`,"id_text":`, pathOf(of, hit.Key))
		}
		if hit.GroupSize != 0 {
			w.member(`,"group_size":`, hit.GroupSize)
		}
		start := len(w.out)
		if i > 0 && hit.Score == hits[i-1].Score {
			w.out = append(w.out, score...)
		} else {
			w.out = strconv.AppendFloat(append(w.out, `,"score":`...), float64(hit.Score), 'f', -1, 32)
			score = w.out[start:]
		}
		w.out = append(append(w.out, `,"record":`...), hit.Record.JSON...)
		if len(hit.Record.Cropped) > 0 {
			w.member(`,"cropped":`, hit.Record.Cropped)
		}
		if len(hit.Record.Highlights) > 0 {
			w.out = append(append(w.out, `,"highlights":`...), hit.Record.Highlights...)
		}
		w.text("}")
	}
}
