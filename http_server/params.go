package httpserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bytedance/sonic"
	"github.com/gin-gonic/gin"
)

// maxSearchBody holds the longest query and filter, even with every character escaped.
const maxSearchBody = 1 << 20

// params is a request's parameters. Its readers keep the first mistake in err, so
// a handler reads them all and then checks once.
type params struct {
	values url.Values
	err    error
}

// urlParams reads the query string. Unlike URL.Query it drops nothing: a
// semicolon is text, and a broken escape is an error.
func urlParams(c *gin.Context) *params {
	values, err := url.ParseQuery(strings.ReplaceAll(c.Request.URL.RawQuery, ";", "%3B"))
	p := &params{values: values}
	stateOf(c).params = values
	if err != nil {
		p.refuse("the URL is malformed (%v); write a %% sign as %%25", err)
	}
	return p
}

// readParams reads the query string and, on a POST, the JSON body. It refuses any
// name that is not known.
func readParams(c *gin.Context, known ...string) *params {
	p := urlParams(c)
	if body := stateOf(c).body; p.err == nil && len(bytes.TrimSpace(body)) > 0 {
		p.addJSON(body)
	}
	p.refuseUnknown(known...)
	return p
}

func (p *params) refuseUnknown(known ...string) {
	for name := range p.values {
		if !slices.Contains(known, name) {
			p.refuse("unknown parameter %.60q; this route takes %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		}
	}
}

func (p *params) addJSON(body []byte) {
	var object map[string]json.RawMessage
	if !utf8.Valid(body) || sonic.ConfigStd.Unmarshal(body, &object) != nil {
		p.refuse(`the body is not a JSON object in UTF-8; send one such as {"q": "java"}`)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		var text string
		var list []string
		switch value := object[name]; {
		case sonic.ConfigStd.Unmarshal(value, &text) == nil:
			p.values.Add(name, text)
		case sonic.ConfigStd.Unmarshal(value, &list) == nil:
			// An empty list still says that the parameter was given.
			p.values[name] = append(p.values[name], list...)
		case value[0] == '{' || value[0] == '[':
			p.refuse("%.60s must be a string, a number, a boolean or an array of strings", name)
		default:
			p.values.Add(name, string(value))
		}
	}
}

func (p *params) refuse(format string, args ...any) {
	if p.err == nil {
		p.err = badRequest("bad_parameter", format, args...)
	}
}

func (p *params) text(name string) string {
	values := p.values[name]
	switch {
	case len(values) == 0:
		return ""
	case len(values) > 1:
		p.refuse("%s is given %d times; give it once", name, len(values))
	case !utf8.ValidString(values[0]):
		p.refuse("%s is not UTF-8; encode it as UTF-8", name)
	}
	return values[0]
}

// texts reads a parameter that is repeated, and whose values may hold commas. It leaves out blank ones.
func (p *params) texts(name string) []string {
	if !utf8.ValidString(strings.Join(p.values[name], ",")) {
		p.refuse("%s is not UTF-8; encode it as UTF-8", name)
	}
	return slices.DeleteFunc(slices.Clone(p.values[name]), func(value string) bool { return strings.TrimSpace(value) == "" })
}

// list reads a parameter that is comma-separated or repeated.
func (p *params) list(name string) []string {
	var items []string
	for _, value := range p.values[name] {
		for item := range strings.SplitSeq(value, ",") {
			item = strings.TrimSpace(item)
			if item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

func (p *params) number(name string, fallback, most int) int {
	text := p.text(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		p.refuse("%s is %.40q; it must be a whole number from 0 to %d", name, text, most)
		return fallback
	}
	return n
}

func (p *params) flag(name string) bool { return p.flagOr(name, false) }

func (p *params) flagOr(name string, fallback bool) bool {
	text := p.text(name)
	if text == "" {
		return fallback
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		p.refuse("%s is %.40q; it must be true or false", name, text)
	}
	return on
}

// choice returns one of choices, the first by default.
func (p *params) choice(name string, choices ...string) string {
	text := p.text(name)
	if text == "" {
		return choices[0]
	}
	if !slices.Contains(choices, text) {
		p.refuse("%s is %.40q; it must be %s", name, text, strings.Join(choices, " or "))
	}
	return text
}
