package read

import (
	"regexp"

	"bole/common/schema"
)

// startsJSONL looks past a few lines, so that a title or a broken first object
// costs only itself. Within a CSV value the quote would be doubled.
func startsJSONL(text *lines) bool {
	object := regexp.MustCompile(`^\{\s*"[^"]`)
	for at := range 5 {
		if next, ok := text.peek(at); ok && object.MatchString(schema.Trim(next.text)) {
			return true
		}
	}
	return false
}

func (s source) readJSONL(text *lines) error {
	objects := newObjects(s)
	defer objects.flush()
	for ; ; text.drop(1) {
		next, ok := text.peek(0)
		if !ok {
			return text.err
		}
		if trimmed := schema.Trim(next.text); trimmed != "" {
			if err := objects.read(next.number, trimmed); err != nil {
				return err
			}
		}
	}
}
