package schema

import "slices"

// Under returns the collection, whose index may have been built for an earlier config, with the
// settings of a later one that need no index. removed has the indexes of the Fields that the later one lacks.
func (c *Collection) Under(config *Collection) (_ *Collection, removed []int) {
	under := *c
	under.Fields, under.Key.Headers, under.Boosts, under.ContentKeys = slices.Clone(c.Fields), config.Key.Headers, config.Boosts, config.ContentKeys
	for i := range under.Fields {
		field := &under.Fields[i]
		configured, index, err := config.Find(field.Name)
		switch {
		case err != nil || index == KeyIndex:
			removed = append(removed, i)
		case configured.Type == field.Type:
			field.Headers, field.Weight, field.Unit = configured.Headers, configured.Weight, configured.Unit
		}
	}
	return &under, removed
}

// Without returns the collection less the fields with some indexes.
func (c *Collection) Without(hidden []int) *Collection {
	visible := *c
	visible.Fields = nil
	for i, field := range c.Fields {
		if !slices.Contains(hidden, i) {
			visible.Fields = append(visible.Fields, field)
		}
	}
	return &visible
}

// SameRecords reports whether two generations of a collection name its records by the same keys.
func (c *Collection) SameRecords(other *Collection) bool {
	return c.Name == other.Name && c.Table == other.Table && slices.Equal(c.KeyColumnNames(), other.KeyColumnNames()) && slices.Equal(c.KeyForms, other.KeyForms)
}

// Unresolved returns a copy of the collection as its config gives it, without what only its tables tell.
func (c *Collection) Unresolved() *Collection {
	bare := *c
	bare.OpenSearch = nil
	bare.KeyForms, bare.Fields, bare.Joins = nil, slices.Clone(c.Fields), slices.Clone(c.Joins)
	for i := range bare.Fields {
		bare.Fields[i].Rows = ""
	}
	for i := range bare.Joins {
		bare.Joins[i].Rows = ""
	}
	return &bare
}
