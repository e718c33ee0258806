package search

import "bole/common/query"

// SuggestMode is how a text can be near a tag. Here an enum's value and a short text count as tags.
type SuggestMode string

const (
	// Complete finds the tags with a word that starts as the text does, in writing, pinyin or initials.
	Complete SuggestMode = "complete"
	// Pinyin finds the tags that the text spells whole.
	Pinyin SuggestMode = "pinyin"
	// Initials finds the tags that the text spells whole by its syllables' first letters.
	Initials SuggestMode = "initials"
	// OneEdit finds the tags that differ by one letter added, dropped, changed, or swapped with the next.
	OneEdit SuggestMode = "one_edit"
	// TwoEdits allows two such differences.
	TwoEdits SuggestMode = "two_edits"

	// PinyinPart finds the parts of tags that the text spells, in which any Chinese character may be typed in pinyin.
	PinyinPart SuggestMode = "pinyin_part"
	// HomophonePart finds those that differ from the text by one character of the same sound.
	HomophonePart SuggestMode = "homophone_part"
	// OneEditPart finds the Latin words of tags that differ as for OneEdit.
	OneEditPart SuggestMode = "one_edit_part"
)

// FindsParts reports whether the mode gives folded parts of tags, and not whole ones.
func (m SuggestMode) FindsParts() bool {
	return m == PinyinPart || m == HomophonePart || m == OneEditPart
}

// SuggestRequest asks for the Limit most used tags near a folded text.
type SuggestRequest struct {
	Mode    SuggestMode
	Text    string
	Limit   int
	Partial bool
	// Among, if set, leaves only the records that it matches, and Field only that field's values.
	Among *query.Node
	Field string
}

// SuggestResult has tags by count and then value.
type SuggestResult struct {
	Coverage
	Tags []Count
}
