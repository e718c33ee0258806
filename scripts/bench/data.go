package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"bole/common/corpus"
	"bole/common/fold"
	"bole/common/schema"
)

// row is a profile as Bole stores it.
type row struct {
	tags                 []*tag
	gender, degree, city string
}

// tag is shared by all rows that spell it alike.
type tag struct {
	text, folded string
}

func writeCorpus(path string, seed uint64, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(corpus.Write(file, corpus.Generate(seed, rows)), file.Close())
}

// readRows reads a five-column file. Of rows with one uid it keeps the last, as doc2db does.
func readRows(path string) ([]row, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	users := schema.Users()
	reader := csv.NewReader(bufio.NewReader(file))
	reader.FieldsPerRecord = 1 + len(users.Fields)

	var rows []row
	places, tags := map[uint64]int{}, map[string]*tag{}
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; -file takes uid,keywords,gender,degree,city", path, err)
		}
		record, err := users.NewRecord(cells[0], cells[1:])
		if err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("%s:%d: %w; -file takes clean rows with no header", path, line, err)
		}
		r := row{gender: record.Values[1], degree: record.Values[2], city: record.Values[3]}
		for _, text := range users.Fields[0].Split(record.Values[0]) {
			if tags[text] == nil {
				tags[text] = &tag{text: strings.Clone(text), folded: fold.String(text)}
			}
			r.tags = append(r.tags, tags[text])
		}
		if place, repeated := places[record.Key]; repeated {
			rows[place] = r
		} else {
			places[record.Key] = len(rows)
			rows = append(rows, r)
		}
	}
}
