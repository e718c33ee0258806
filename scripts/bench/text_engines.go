package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// textEngine is an engine in the race on texts.
type textEngine interface {
	engine
	// prepareTexts readies the engine to start on a folder that is empty, or that an earlier race loaded.
	prepareTexts(ctx context.Context) error
	// createTexts does what must precede fillTexts and is not timed.
	createTexts(ctx context.Context) error
	// fillTexts returns once all texts of a JSON Lines file are searchable.
	fillTexts(ctx context.Context, file string) error
	loadTexts(queries []textQuery) load
}

const textsConfig = `collections:
  texts:
    fields:
      title: {type: text, weight: 3}
      body: {type: text}
      city: {type: enum}
`

func (b *bole) config() string { return filepath.Join(b.at.folder, "bole.yaml") }

func (b *bole) prepareTexts(ctx context.Context) error {
	b.collection, b.flags = "texts", append(b.flags, "-config", b.config())
	return errors.Join(os.WriteFile(b.config(), []byte(textsConfig), 0o600), b.prepare(ctx, nil))
}

func (*bole) createTexts(context.Context) error { return nil }

func (b *bole) fillTexts(ctx context.Context, file string) error {
	return b.importAndStart(ctx, "-config", b.config(), "-collection", b.collection, file)
}

func (b *bole) loadTexts(queries []textQuery) load {
	paths := make([]string, len(queries))
	for i, q := range queries {
		text := strings.Join(q.parts, " ")
		values := url.Values{"q": {text}, "limit": {strconv.Itoa(textPageSize)}, "fields": {"title,city"}}
		switch q.match {
		case exactPhrase:
			values.Set("q", `"`+text+`"`)
		case anyWord:
			values.Set("match", "any")
		}
		paths[i] = "/v1/collections/texts/search?" + values.Encode()
	}
	return newLoad(b.cluster.HTTP, paths)
}

// bulkBytes is within the 5 to 15 MB that are usual for a bulk request.
const bulkBytes = 8 << 20

func (o *openSearch) prepareTexts(context.Context) error {
	o.index = "texts"
	return nil
}

func (o *openSearch) createTexts(ctx context.Context) error {
	text := object{"type": "text", "analyzer": "cjk"}
	return o.create(ctx, object{"dynamic": false, "properties": object{"title": text, "body": text, "city": object{"type": "keyword"}}})
}

func (o *openSearch) fillTexts(ctx context.Context, file string) error {
	senders, sending := errgroup.WithContext(ctx)
	senders.SetLimit(bulkSenders)
	var bulk []byte
	send := func() {
		full := bulk
		senders.Go(func() error { return o.bulk(sending, full) })
		bulk = nil
	}
	err := eachLine(sending, file, func(line []byte) error {
		if len(bulk) >= bulkBytes {
			send()
		}
		bulk = append(append(append(bulk, bulkAction...), line...), '\n')
		return nil
	})
	if err == nil {
		send()
	}
	if err := errors.Join(senders.Wait(), err); err != nil {
		return err
	}
	return o.at.call(ctx, http.MethodPost, "/texts/_refresh", nil, nil)
}

func (o *openSearch) loadTexts(queries []textQuery) load {
	l := load{addresses: []string{o.at.address}}
	for _, q := range queries {
		kind := "phrase"
		if q.match == anyWord {
			kind = "most_fields"
		}
		must := []object{}
		for _, part := range q.parts {
			must = append(must, object{"multi_match": object{"query": part, "type": kind, "fields": []string{"title^3", "body"}}})
		}
		match := object{"bool": object{"must": must}}
		if len(must) == 1 {
			match = must[0]
		}
		l.requests = append(l.requests, post("/texts/_search?filter_path=hits.total.value,hits.hits._score,hits.hits._source",
			object{"size": textPageSize, "track_total_hits": true, "_source": []string{"id", "title", "city"}, "query": match}))
	}
	return l
}
