// Package logsearch defines what a caller asks of a store of logs, and what it gets.
package logsearch

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Settings is what a config says of logs.
type Settings struct {
	// Zone is that of the days, and of a time that names none.
	Zone *time.Location
	// Streams lacks those that have no settings.
	Streams map[string]StreamSettings
}

// StreamSettings are those of one stream.
type StreamSettings struct {
	// Pattern is nil, or has a named group for each field.
	Pattern *regexp.Regexp
	// TimeLayout is in the notation of Go's time package.
	TimeLayout string
	// KeepDays is 0 to keep every day.
	KeepDays int
}

// Selection says which entries of a stream, in the words of the user.
type Selection struct {
	Stream string `json:"stream"`
	Q      string `json:"q,omitempty"`
	Regex  string `json:"regex,omitempty"`
	Filter string `json:"filter,omitempty"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
}

// Request asks for a page of entries.
type Request struct {
	Selection
	Limit      int
	Cursor     string
	Ascending  bool
	Facets     []string
	FacetLimit int
	// Count asks for the total, the days and the facets.
	Count     bool
	Highlight bool
	// Partial accepts an answer without the days that cannot be read.
	Partial bool
}

// Result is exact for the days that are not Missing. Total, Days and Facets are nil unless they were asked for.
type Result struct {
	Total      *int               `json:"total,omitempty"`
	Hits       []Entry            `json:"hits"`
	Days       []Day              `json:"days,omitzero"`
	Missing    []MissingDay       `json:"missing_days"`
	Facets     map[string][]Count `json:"facets,omitzero"`
	NextCursor string             `json:"next_cursor,omitempty"`
}

// Entry is one as a reply shows it.
type Entry struct {
	ID     string `json:"id"`
	Time   string `json:"time"`
	Source string `json:"source"`
	// Text lacks the last line's end, and has U+FFFD for what is not UTF-8.
	Text      string                     `json:"text"`
	Truncated bool                       `json:"truncated,omitempty"`
	Fields    map[string]json.RawMessage `json:"fields"`
	// Highlights has one fragment under "text", which is all of Text.
	Highlights map[string][][]Piece `json:"highlights,omitempty"`
}

// Piece is a stretch of a highlighted text.
type Piece struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

// Day is how many entries match in one.
type Day struct {
	Day   string `json:"day"`
	Count int    `json:"count"`
}

// MissingDay is one that cannot be read.
type MissingDay struct {
	Day   string `json:"day"`
	Error string `json:"error"`
}

// Count is how many entries have a value.
type Count struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// Context is an entry with its neighbours, in the order of their source.
type Context struct {
	Entry  Entry   `json:"entry"`
	Before []Entry `json:"before"`
	After  []Entry `json:"after"`
}

// Stream describes one. Its sizes leave out the Missing days.
type Stream struct {
	Name        string       `json:"name"`
	Entries     int          `json:"entries"`
	Bytes       int64        `json:"bytes"`
	StoredBytes int64        `json:"stored_bytes"`
	FirstDay    string       `json:"first_day"`
	LastDay     string       `json:"last_day"`
	Missing     []MissingDay `json:"missing_days,omitempty"`
}

// Added counts what went into a stream.
type Added struct {
	Entries int `json:"entries"`
	// Untimed are those of them that have no time. Split counts the lines and entries that were too long.
	Untimed int `json:"untimed"`
	Split   int `json:"split"`
}

// Push is some lines that a shipper sends.
type Push struct {
	Stream, Source string
	// Key is empty, or the same each time that the same lines are sent.
	Key  string
	Body []byte
}

// The states of a Download.
const (
	Running = "running"
	Done    = "done"
	Failed  = "failed"
)

// Download is an export that runs in the background.
type Download struct {
	ID        string `json:"id"`
	State     string `json:"state"`
	Error     string `json:"error,omitempty"`
	Days      int    `json:"days"`
	DaysDone  int    `json:"days_done"`
	Entries   int    `json:"entries"`
	FileBytes int64  `json:"file_bytes"`
	// Updated is when its node last gave word of it.
	Updated time.Time `json:"updated"`
}

// Kind says who can mend a Refusal.
type Kind int

// The kinds of Refusal.
const (
	Invalid Kind = iota
	NotFound
	TooLarge
	Conflict
	Busy
	Unavailable
	DiskFull
)

// Refusal is an error that a client is told of by its code.
type Refusal struct {
	Kind    Kind   `json:"kind"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a Refusal.
func Refuse(kind Kind, code, format string, args ...any) error {
	return &Refusal{kind, code, fmt.Sprintf(format, args...)}
}

// Unreadable returns the Refusal of an answer that would lack some days.
func Unreadable(days ...MissingDay) error {
	names := make([]string, len(days))
	for i, day := range days {
		names[i] = day.Day
	}
	return Refuse(Unavailable, "missing_days", "the logs of %s cannot be read: %s", strings.Join(names, ", "), days[0].Error)
}
