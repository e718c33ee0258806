package main

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	searchPath  = "/v1/collections/users/search"
	suggestPath = "/v1/collections/users/suggest"
	pageSize    = 20
)

// class is one line of the report. Classes with the same draw get the same queries.
type class struct {
	name string
	// draw makes a query that the given row matches.
	draw func(*rand.Rand, row) query
	// typed sends the tags as words in q, which finds more than the whole tags do.
	typed bool
	// facets asks for every city, degree and gender count.
	facets bool
	// suggest asks to complete the start of the first tag, instead of searching.
	suggest bool
}

func classes() []class {
	return []class{
		{name: "city, whole tags", draw: inCity},
		{name: "city, typed in q", draw: inCity, typed: true},
		{name: "nationwide, whole tags", draw: anywhere(2)},
		{name: "nationwide, typed in q", draw: anywhere(2), typed: true},
		{name: "facets, whole tags", draw: anywhere(1), facets: true},
		{name: "facets, typed in q", draw: anywhere(1), facets: true, typed: true},
		{name: "suggest", draw: startOfTag, typed: true, suggest: true},
	}
}

// id is the class's name in -classes.
func (c class) id() string {
	id, _, _ := strings.Cut(c.name, ",")
	if c.typed {
		return id + "-typed"
	}
	return id
}

// These name, in -classes, the steps of a race that follow its classes.
const awkwardClass, followingClass = "awkward", "following"

func raceClasses() []class {
	return slices.DeleteFunc(classes(), func(c class) bool { return c.suggest })
}

// chooseClasses reads -classes, which if empty means all.
func chooseClasses(chosen string, texts bool) ([]string, error) {
	var known []string
	if texts {
		for _, c := range textClasses() {
			known = append(known, c.name)
		}
	} else {
		for _, c := range raceClasses() {
			known = append(known, c.id())
		}
		known = append(known, awkwardClass, followingClass)
	}
	if chosen == "" {
		return known, nil
	}
	return parseList(chosen, known)
}

// query asks for all of its tags. An empty attribute means any.
type query row

// inCity asks for one or two tags in a city, half the time with a degree and a
// quarter of the time with a gender.
func inCity(random *rand.Rand, r row) query {
	q := query{tags: someTags(random, r, 1+random.IntN(2)), city: r.city}
	if random.IntN(2) == 0 {
		q.degree = r.degree
	}
	if random.IntN(4) == 0 {
		q.gender = r.gender
	}
	return q
}

// anywhere asks for so many tags or one more.
func anywhere(tags int) func(*rand.Rand, row) query {
	return func(random *rand.Rand, r row) query { return query{tags: someTags(random, r, tags+random.IntN(2))} }
}

// startOfTag takes the first one to four characters of a tag.
func startOfTag(random *rand.Rand, r row) query {
	characters := []rune(someTags(random, r, 1)[0].text)
	return query{tags: []*tag{{text: string(characters[:1+random.IntN(min(len(characters), 4))])}}}
}

func someTags(random *rand.Rand, r row, count int) []*tag {
	tags := slices.Clone(r.tags)
	random.Shuffle(len(tags), func(i, j int) { tags[i], tags[j] = tags[j], tags[i] })
	return tags[:min(count, len(tags))]
}

// queries draws from random rows, so a tag or city is asked for as often as it occurs.
func (c class) queries(rows []row, seed uint64, count int) ([]query, error) {
	usable := func(r row) bool { return len(r.tags) > 0 && r.city != "" }
	if !slices.ContainsFunc(rows, usable) {
		return nil, errors.New("no row has both a tag and a city")
	}
	random := rand.New(rand.NewPCG(seed, 1))
	queries := make([]query, 0, count)
	for len(queries) < count {
		if r := rows[random.IntN(len(rows))]; usable(r) {
			queries = append(queries, c.draw(random, r))
		}
	}
	return queries, nil
}

// path returns the request for a query, from the slash on.
func (c class) path(q query) string {
	if c.suggest {
		return suggestPath + "?q=" + url.QueryEscape(q.tags[0].text)
	}
	var words, conditions []string
	equal := func(field, value string) {
		if value != "" {
			conditions = append(conditions, field+" = '"+strings.ReplaceAll(value, "'", "''")+"'")
		}
	}
	for _, t := range q.tags {
		if c.typed {
			words = append(words, t.text)
		} else {
			equal("keywords", t.text)
		}
	}
	equal("city", q.city)
	equal("degree", q.degree)
	equal("gender", q.gender)

	values := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if c.facets {
		values.Set("facets", "city,degree,gender")
		values.Set("facet_limit", "1000")
	}
	if len(words) > 0 {
		values.Set("q", strings.Join(words, " "))
	}
	if len(conditions) > 0 {
		values.Set("filter", strings.Join(conditions, " and "))
	}
	return searchPath + "?" + values.Encode()
}
