package main

import (
	"errors"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"regexp"
	"slices"
)

// logClass is a kind of search of logs.
type logClass struct {
	name string
	// id finds a term in the logs, as its first group. Without it every search is for word.
	id   *regexp.Regexp
	word string
	// firstPage asks for no count, and so has no scan beside it.
	firstPage bool
	terms     []string
}

func logClasses() []logClass {
	return []logClass{
		{name: "trace id", id: regexp.MustCompile(`\b([0-9a-f]{32}|[0-9a-f]{16})\b`)},
		{name: "user id", id: regexp.MustCompile(`\buid=(\d+)\b`)},
		{name: "IP address", id: regexp.MustCompile(`\b(\d{1,3}(?:\.\d{1,3}){3})\b`)},
		{name: "rare Chinese word", word: "连接超时"},
		{name: "end of a word", word: "*PointerException"},
		{name: "common Chinese word", word: "登录"},
		{name: "first page", word: "登录", firstPage: true},
	}
}

func (c logClass) path(stream, term string) string {
	values := url.Values{"q": {term}, "limit": {"20"}}
	if c.firstPage {
		values.Set("count", "false")
	}
	return "/v1/logs/" + url.PathEscape(stream) + "/search?" + values.Encode()
}

// drawLogClasses gives each class count terms, with ids from random places in the files.
// It leaves out a class whose kind of id is not found.
func drawLogClasses(files []string, count int, seed uint64) ([]logClass, error) {
	// Enough for a kind of id that one place in twenty has.
	const triesPerTerm = 20
	random := rand.New(rand.NewPCG(seed, 0))
	var classes []logClass
	for _, c := range logClasses() {
		if c.id == nil {
			c.terms = slices.Repeat([]string{c.word}, count)
		}
		for try := 0; len(c.terms) < count && try < count*triesPerTerm; try++ {
			text, err := excerpt(files[random.IntN(len(files))], random)
			if err != nil {
				return nil, err
			}
			// The first and the last match may be cut short.
			if found := c.id.FindAllSubmatch(text, 3); len(found) == 3 {
				c.terms = append(c.terms, string(found[1][1]))
			}
		}
		if len(c.terms) == count {
			classes = append(classes, c)
		} else {
			progress("the logs have no " + c.name + " to search for")
		}
	}
	return classes, nil
}

func excerpt(path string, random *rand.Rand) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	text := make([]byte, 16<<10)
	n, err := file.ReadAt(text, random.Int64N(max(info.Size(), 1)))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return text[:n], err
}
