// Package cell reads what people and programs write in the cells of a table. It takes
// more than schema does, since it sees a whole column and its heading, and can warn.
package cell

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"bole/common/fold"
)

// IsError reports whether trimmed text is what a spreadsheet shows for a failed formula.
func IsError(text string) bool {
	switch text {
	case "#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!",
		"#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#GETTING_DATA":
		return true
	}
	return false
}

// IsNull reports whether trimmed text is how a database or pandas writes no value.
// Letter case matters, since Null and Nan are names.
func IsNull(text string) bool {
	switch text {
	case "NULL", "null", `\N`, "NaN", "nan", "NaT", "<NA>":
		return true
	}
	return false
}

var placeholder = regexp.MustCompile(`^(n[./]?a\.?|na[nt]|[-+−]?(inf|infinity|∞)|null|none|nil|unknown|tb[ad]|negotiable|competitive|confidential|present|current|` +
	`not (available|applicable|disclosed|specified)|[-—–/\\?.]+|(薪资|工资|薪酬|待遇)?面[议谈]|待定|未知|未填写?|不详|不明|不限|若干|暂?无|保密|至今|长期(有效)?|0000-00-00( 00:00:00)?)$`)

// IsPlaceholder reports whether trimmed text stands for an unknown number or time.
func IsPlaceholder(text string) bool {
	if text == "" || len(text) > 20 || '1' <= text[0] && text[0] <= '9' {
		return false
	}
	return IsNull(text) || placeholder.MatchString(fold.Value(text))
}

// listItem is a quoted string, a number or a missing item. NumPy puts no commas between them.
var listItem = regexp.MustCompile(`(?s)^(?:u?'((?:[^'\\]|\\.)*)'|u?"((?:[^"\\]|\\.)*)"|(-?\d+(?:\.\d+)?)|None|nan|null)(?:\s*,\s*|\s+|$)`)

// List returns the items of trimmed text that is a flat list as Python or JSON prints it, or a Python set.
func List(text string) (items []string, ok bool) {
	if len(text) < 2 {
		return nil, false
	}
	if first, last := text[0], text[len(text)-1]; (first != '[' || last != ']') && (first != '{' || last != '}') {
		return nil, false
	}
	for rest := strings.TrimSpace(text[1 : len(text)-1]); rest != ""; {
		match := listItem.FindStringSubmatch(rest)
		if match == nil {
			return nil, false
		}
		if item := unescape(match[1] + match[2] + match[3]); item != "" {
			items = append(items, item)
		}
		rest = rest[len(match[0]):]
	}
	return items, true
}

// unescape undoes the escapes of JSON and of Python's repr, where \xa0 is a character and not a byte.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out []rune
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil {
			r, rest = unescapeOther(text)
		}
		if last := len(out) - 1; last >= 0 && utf16.DecodeRune(out[last], r) != unicode.ReplacementChar {
			out, r = out[:last], utf16.DecodeRune(out[last], r)
		}
		out, text = append(out, r), rest
	}
	return string(out)
}

// unescapeOther reads an escape that Go lacks: half a surrogate pair, a quote or a slash.
func unescapeOther(text string) (r rune, rest string) {
	if len(text) >= 6 && text[1] == 'u' {
		if half, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(half), text[6:]
		}
	}
	if len(text) >= 2 && strings.ContainsRune(`'"/`, rune(text[1])) {
		return rune(text[1]), text[2:]
	}
	return '\\', text[1:]
}
