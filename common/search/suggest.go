package search

// SuggestMode is how a text can be near a tag.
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
)

// SuggestRequest asks for the Limit most used tags near a folded text.
type SuggestRequest struct {
	Mode    SuggestMode
	Text    string
	Limit   int
	Partial bool
}

// SuggestResult has tags by count and then value.
type SuggestResult struct {
	Coverage
	Tags []Count
}
