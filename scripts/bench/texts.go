package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bytedance/sonic"

	"bole/common/testkit/corpus"
)

// maxTextLine is the most that doc2db takes for one record.
const maxTextLine = 16 << 20

// textInput is the file of texts and what a race needs to know of it. It holds no text.
type textInput struct {
	file string
	// source tells these texts from all others.
	source  string
	queries corpus.TextQueries
	scan    textScan
}

// prepareTexts makes up the texts, unless a file is given, and scans them. It repeats no step whose result is in folder.
func prepareTexts(ctx context.Context, o options, folder string) (*textInput, error) {
	in, prepare := &textInput{}, (*textInput).makeUp
	if o.file != "" {
		prepare = (*textInput).open
	}
	if err := prepare(in, ctx, o, folder); err != nil {
		return nil, err
	}
	for _, c := range textClasses() {
		if count := len(c.queries(in.queries)); count < leastTextQueries {
			return nil, fmt.Errorf("the class %q has %d queries, and needs %d", c.name, count, leastTextQueries)
		}
	}
	probes, path := probesOf(in.queries), filepath.Join(folder, "scan.json")
	source := in.source + string(marshal(probes))
	if found, err := readKept(path, source, &in.scan); found || err != nil && !errors.Is(err, errOtherSource) {
		return in, err
	}
	progress("scanning the texts")
	scan, err := scanTexts(ctx, in.file, probes)
	if err != nil {
		return nil, err
	}
	in.scan = scan
	return in, writeKept(path, source, scan)
}

func (in *textInput) open(_ context.Context, o options, _ string) error {
	info, err := os.Stat(o.file)
	if err != nil {
		return err
	}
	in.file, in.source = o.file, fmt.Sprintf("%s, %d bytes", filepath.Base(o.file), info.Size())
	content, err := os.ReadFile(o.queryFile)
	if err != nil {
		return err
	}
	if err := sonic.Unmarshal(trimBOM(content), &in.queries); err != nil {
		return fmt.Errorf("%s: want an object with the lists words, phrase, question and pasted: %w", o.queryFile, err)
	}
	return nil
}

func (in *textInput) makeUp(ctx context.Context, o options, folder string) error {
	author, err := corpus.NewAuthor(o.dictionary, o.seed)
	if err != nil {
		return err
	}
	in.file, in.source = filepath.Join(folder, "texts.jsonl"), fmt.Sprintf("%d made up, seed %d", o.rows, o.seed)
	in.queries = author.Queries(o.queries, o.rows)
	path := filepath.Join(folder, "texts.json")
	if found, err := readKept(path, in.source, new(struct{})); found || err != nil {
		return err
	}
	progress("writing the texts")
	file, err := os.Create(in.file)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	encoder := sonic.ConfigDefault.NewEncoder(buffered)
	for id := 1; id <= o.rows && err == nil; id++ {
		err = errors.Join(ctx.Err(), encoder.Encode(author.Text(uint64(id))))
	}
	if err := errors.Join(err, buffered.Flush(), file.Close()); err != nil {
		return err
	}
	return writeKept(path, in.source, struct{}{})
}

func trimBOM(content []byte) []byte { return bytes.TrimPrefix(content, []byte("\ufeff")) }

// eachLine visits the lines of a file that are not blank. A line is valid only during its visit.
func eachLine(ctx context.Context, path string, visit func(line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), maxTextLine)
	for number := 1; lines.Scan() && ctx.Err() == nil; number++ {
		line := bytes.TrimSpace(trimBOM(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		if err := visit(line); err != nil {
			return fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
	return errors.Join(lines.Err(), context.Cause(ctx))
}
