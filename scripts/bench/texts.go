package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"bole/common/testkit/proctest"
)

const (
	textsPath   = "/v1/collections/texts/search?"
	textsConfig = "collections: {texts: {fields: {body: {type: text}}}}\n"
	// textQueries are drawn for each class, from as many texts. No query is asked twice.
	textQueries = 1000
	// scannedPhrases are checked against a plain scan.
	scannedPhrases = 5
)

// runTexts measures a collection of o.rows made-up texts, in SQLite.
func runTexts(ctx context.Context, o options, out io.Writer) error {
	programs, err := proctest.In(o.bin)
	if err != nil {
		return err
	}
	a, err := newTextGenerator(o.dictionary, o.seed)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "bole-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	cluster, err := proctest.NewCluster(programs, filepath.Join(folder, "data"), nodes)
	if err != nil {
		return err
	}
	defer cluster.Close()

	progress("writing the texts")
	file, config := filepath.Join(folder, "texts.csv"), filepath.Join(folder, "bole.yaml")
	w, err := writeTexts(file, a, o.rows)
	if err := errors.Join(err, os.WriteFile(config, []byte(textsConfig), 0o600)); err != nil {
		return err
	}
	importTime, err := timed("importing", func() error { return cluster.Import(ctx, "-config", config, "-collection", "texts", file) })
	if err := errors.Join(err, os.Remove(file)); err != nil {
		return err
	}
	loadTime, err := timed("loading the nodes", func() error { return cluster.StartAll(ctx, "-config", config, "-compare_interval", "24h") })
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nmachine\t%s\ntexts\t%d, %d MB, seed %d\n", hardware(), o.rows, w.bytes/1e6, o.seed)
	fmt.Fprintf(table, "import\t%.1f s\nload\t%.1f s\nmemory, loaded\t%s\n", importTime.Seconds(), loadTime.Seconds(), memoryOf(cluster.Nodes))
	for phrase, scanned := range w.docFreq {
		var got answer
		if err := proctest.GetJSON(ctx, cluster.URL(0, textsPath+"q="+url.QueryEscape(`"`+phrase+`"`)), &got); err != nil {
			return err
		} else if got.Total != scanned {
			return fmt.Errorf("the phrase %s is found in %d texts, but a plain scan finds it in %d", phrase, got.Total, scanned)
		}
	}
	fmt.Fprintln(table, "\nclass\tqueries/s\tp50 ms\tp99 ms")
	for i, name := range []string{"two words", "a quoted phrase", "a sentence, match=any"} {
		progress(name)
		result, err := newLoad(cluster.HTTP, w.paths[i]).run(ctx, o.connections)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%.0f\t%.1f\t%.1f\n", name, result.rate, result.p50.Seconds()*1000, result.p99.Seconds()*1000)
	}
	if err := terminate(ctx, cluster); err != nil {
		return err
	}
	all, err := indexBytes(cluster.DataDir)
	fmt.Fprintf(table, "\nindex on disk, with its records\t%d MB\n", all/1e6)
	return errors.Join(err, table.Flush())
}

// writtenTexts is what is kept of the texts.
type writtenTexts struct {
	bytes int
	// paths has the requests of each class.
	paths [3][]string
	// docFreq counts the texts that have each of some phrases.
	docFreq map[string]int
}

func writeTexts(path string, a *textGenerator, count int) (w writtenTexts, _ error) {
	file, err := os.Create(path)
	if err != nil {
		return w, err
	}
	var first [][]string
	w.docFreq = map[string]int{}
	for i := range min(count, textQueries) {
		parts := a.text()
		phrase := a.stretch(parts, 3)
		for class, params := range []url.Values{
			{"q": {strings.Join(a.longWords(parts, 2), " ")}}, {"q": {`"` + phrase + `"`}}, {"q": {a.stretch(parts, 12)}, "match": {"any"}},
		} {
			w.paths[class] = append(w.paths[class], textsPath+"highlight=true&"+params.Encode())
		}
		first = append(first, parts)
		if i < scannedPhrases {
			w.docFreq[phrase] = 0
		}
	}
	buffered := bufio.NewWriter(file)
	fmt.Fprintln(buffered, "id,body")
	for i := range count {
		var text string
		if i < len(first) {
			text = strings.Join(first[i], "")
		} else {
			text = strings.Join(a.text(), "")
		}
		for phrase := range w.docFreq {
			if strings.Contains(text, phrase) {
				w.docFreq[phrase]++
			}
		}
		w.bytes += len(text)
		fmt.Fprintf(buffered, "%d,%s\n", i, text)
	}
	return w, errors.Join(buffered.Flush(), file.Close())
}
