package opensearch

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"

	"bole/common/fold"
	"bole/common/schema"
	"bole/common/search"
)

// errChanged says that a record was written between the search that found it and its reading. With a point in time none is.
var errChanged = errors.New("a record changed while it was read")

// fetchBytes bounds the records of one request for large ones, but for the first.
const fetchBytes = 4 << 20

// binaryValue is Base64, which OpenSearch pads in a stored field but not in a doc value.
type binaryValue []byte

func (v *binaryValue) UnmarshalText(text []byte) (err error) {
	*v, err = base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "="))
	return err
}

// kept returns the hit's record, or nil if it has not come.
func (h *hit) kept() []byte {
	for _, field := range []binaryValue{h.Fields.Large[0], h.Fields.Record[0]} {
		if len(field) > rowBytes {
			return field
		}
	}
	return nil
}

func (h *hit) stamp() stamp {
	switch f := &h.Fields; {
	case len(f.Stamp) == 1:
		return f.Stamp[0]
	case len(f.Record[0]) == rowBytes:
		return stamp(binary.LittleEndian.Uint64(f.Record[0]))
	}
	return 0
}

func (l *layout) keyOf(h *hit) (schema.Key, error) {
	if len(h.Sort) == 0 {
		return schema.Key{}, errNotJSON
	}
	return keyFrom(l.collection, h.Sort[len(h.Sort)-1])
}

func storedOf(kept []byte) search.Stored {
	end := len(kept) - rowBytes
	return search.Stored{Row: int64(binary.LittleEndian.Uint64(kept[end:])), JSON: kept[:end]}
}

// read gives each hit its record, and tells the meter, which may be nil, as they come. With the meter's error it returns the hits so far.
func (s *selection) read(ctx context.Context, found []hit, projection *search.Projection, meter func(bytes int) error) (hits []search.Hit, err error) {
	if slices.ContainsFunc(found, func(h hit) bool { return len(h.Sort) != len(s.order) }) {
		return nil, errNotJSON
	} else if err := s.checkOrder(ctx, found); err != nil {
		return nil, err
	}
	var projector *search.Projector
	if projection = s.scope.Restrict(projection); projection != nil {
		if projector, err = search.NewProjector(s.layout.collection, projection); err != nil {
			return nil, err
		}
	}
	hits, records, size := make([]search.Hit, 0, len(found)), make([]search.Stored, len(found)), 0
	for i := range found {
		h := &found[i]
		if h.kept() == nil && i > 0 && meter != nil {
			if err := meter(size); err != nil {
				return hits, err
			}
		}
		if h.kept() == nil {
			if err := s.fetch(ctx, found[i:]); err != nil {
				return nil, err
			}
		}
		key, err := s.layout.keyOf(h)
		records[i], h.Fields.Large[0] = storedOf(h.kept()), nil
		if err == nil && projector != nil {
			records[i], err = projector.Project(ctx, records[i])
		}
		if err != nil {
			return nil, err
		}
		hits, size = append(hits, search.Hit{Key: key, Score: s.ranking.score(h), Record: &records[i]}), size+records[i].Size()
	}
	if meter != nil {
		err = meter(size)
	}
	return hits, err
}

// fetch reads a batch of the records that some hits lack, among them the first's.
func (r *reader) fetch(ctx context.Context, found []hit) error {
	lacking, keys, size := map[schema.Key]*hit{}, []any{}, 0
	for i := 0; i < len(found) && size < fetchBytes; i++ {
		if h := &found[i]; h.kept() == nil {
			key, err := r.layout.keyOf(h)
			if err != nil {
				return err
			}
			lacking[key], keys, size = h, append(keys, keyValue(r.layout.collection, key)), size+h.stamp().maxBytes()
		}
	}
	replies, err := r.search(ctx, reading(oneOf(keyField, keys...), len(keys)))
	if err != nil {
		return err
	}
	for i := range replies[0].Hits.Hits {
		read := &replies[0].Hits.Hits[i]
		key, err := r.layout.keyOf(read)
		if h := lacking[key]; err == nil && h != nil && h.stamp() == read.stamp() && read.kept() != nil {
			h.Fields.Large[0] = read.kept()
			delete(lacking, key)
		}
	}
	if len(lacking) > 0 && r.pit != "" {
		return r.failed(ctx, errors.New("OpenSearch has lost a shard that the search began on"))
	} else if len(lacking) > 0 {
		return errChanged
	}
	return nil
}

// reading returns a search for whole records, in key order.
func reading(matches clause, size int) object {
	return object{
		"size": size, "query": matches.dsl(), "sort": []string{keyField}, "track_total_hits": true,
		"docvalue_fields": []string{recordField, stampField}, "stored_fields": []string{largeField},
	}
}

const (
	// maxClipped is the most records with clipped values in a field that one call reads, clippedAtOnce at a time.
	maxClipped, clippedAtOnce = 1000, 20
)

// clippedValues returns the values of a column that its keywords do not have whole.
func (r *reader) clippedValues(ctx context.Context, c *column) (values []string, _ error) {
	if values, read := r.clipped[c.index]; read {
		return values, nil
	}
	field := r.layout.columns[c.index].Field
	for body := reading(allOf(r.visible, oneOf(clippedField, c.index)), clippedAtOnce); ; {
		replies, err := r.search(ctx, body)
		if err != nil {
			return nil, err
		}
		page := replies[0].Hits
		if page.Total.Value > maxClipped {
			return nil, unanswerable("more than %d records have a value of over %d bytes in %s; make it a text field", maxClipped, maxValue, c.Name)
		}
		for i := range page.Hits {
			kept := page.Hits[i].kept()
			if kept == nil {
				return nil, errNotJSON
			}
			_, all, err := r.layout.collection.SplitJSON(storedOf(kept).JSON)
			if err != nil {
				return nil, errNotJSON
			}
			members := slices.Collect(field.Members(all[c.index]))
			if c.Type == schema.Tags {
				members = field.MergedTags(all[c.index])
			}
			values, body["search_after"] = append(values, slices.DeleteFunc(members, isKeptWhole)...), page.Hits[i].Sort
		}
		if len(page.Hits) < clippedAtOnce {
			break
		}
	}
	if r.clipped == nil {
		r.clipped = map[int][]string{}
	}
	r.clipped[c.index] = values
	return values, nil
}

func isKeptWhole(value string) bool {
	return clip(value) == value && !isClipped(clip(fold.String(value)))
}

// unclip returns the value, or the folded value, that a keyword stands for.
func (r *reader) unclip(ctx context.Context, c *column, keyword string) (string, error) {
	if !isClipped(keyword) {
		return keyword, nil
	}
	values, err := r.clippedValues(ctx, c)
	if err != nil {
		return "", err
	}
	for _, value := range values {
		for _, form := range []string{value, fold.String(value)} {
			if clip(form) == keyword {
				return form, nil
			}
		}
	}
	return "", errChanged
}
