// Package sheet keeps the text of a CSV cell from running as a spreadsheet formula.
package sheet

import (
	"strings"
	"unicode"
)

// Guard puts an apostrophe before a cell that a spreadsheet could run, and
// before one that looks guarded already, so that Unguard(Guard(s)) is s for every s.
func Guard(cell string) string {
	if risky(cell) {
		return "'" + cell
	}
	return cell
}

// Unguard removes the apostrophe that Guard adds, and no other.
func Unguard(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && risky(rest) {
		return rest
	}
	return cell
}

// risky gives the same answer with or without leading apostrophes. Spreadsheets
// may trim spaces, and East Asian ones take the full-width signs too.
func risky(cell string) bool {
	for _, r := range cell {
		if strings.ContainsRune("=+-@＝＋－＠\t\r\n", r) {
			return true
		}
		if r != '\'' && !unicode.IsSpace(r) {
			break
		}
	}
	return false
}
