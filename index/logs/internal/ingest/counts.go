package ingest

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"bole/common/logsearch"
	"bole/index/logs/internal/entry"
)

// Counts says what was added.
type Counts struct {
	logsearch.Added
	// NotUTF8 and LoneCR count entries. CutLines has the numbers of the first lines that were too long.
	NotUTF8, LoneCR int
	CutLines        []int
	// NotText says that a file in a folder was passed over, as wtmp is.
	NotText bool
}

// Warnings returns what the user should know beside the numbers.
func (c *Counts) Warnings() (warnings []string) {
	if c.NotText {
		warnings = append(warnings, "it is not text, and is passed over; name it to add it all the same")
	}
	for _, line := range c.CutLines {
		warnings = append(warnings, fmt.Sprintf("the entry at line %d is longer than the limit of %d MB, and was split; no byte was dropped", line, entry.MaxBytes>>20))
	}
	if c.Split > len(c.CutLines) {
		warnings = append(warnings, fmt.Sprintf("long entries were split %d times in all", c.Split))
	}
	if c.NotUTF8 > 0 {
		warnings = append(warnings, fmt.Sprintf("bytes that are not UTF-8 are stored unchanged, in %d of its entries; a file in another encoding needs -encoding, such as gb18030", c.NotUTF8))
	}
	if c.LoneCR > 0 {
		warnings = append(warnings, fmt.Sprintf(`a carriage return without a line feed ends no line, and is in %d of its entries; if the file's lines end so, convert it with tr '\r' '\n'`, c.LoneCR))
	}
	return warnings
}

// Add takes in those of a later pass over the same input.
func (c *Counts) Add(more Counts) {
	c.Entries, c.Untimed, c.Split, c.NotUTF8 = c.Entries+more.Entries, c.Untimed+more.Untimed, c.Split+more.Split, c.NotUTF8+more.NotUTF8
	c.LoneCR, c.NotText = c.LoneCR+more.LoneCR, c.NotText || more.NotText
	for _, line := range more.CutLines {
		c.noteCut(line)
	}
}

func (c *Counts) count(e *entry.Entry) {
	c.Entries++
	if !e.Timed {
		c.Untimed++
	}
	if !utf8.Valid(e.Text) {
		c.NotUTF8++
	}
	if text := bytes.TrimRight(e.Text, "\r\n"); bytes.Count(text, []byte("\r")) > bytes.Count(text, []byte("\n")) {
		c.LoneCR++
	}
	c.countCut(e)
}

func (c *Counts) countCut(e *entry.Entry) {
	if e.Cut {
		c.Split++
		c.noteCut(e.Line)
	}
}

func (c *Counts) noteCut(line int) {
	const named = 10
	if len(c.CutLines) < named && !slices.Contains(c.CutLines, line) {
		c.CutLines = append(c.CutLines, line)
	}
}
