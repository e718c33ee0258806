package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unique"

	"bole/common/fold"
	"bole/common/schema"
	"bole/common/testkit/corpus"
)

// row is a profile as Bole stores it.
type row struct {
	key                  uint64
	tags                 []*tag
	gender, degree, city string
}

// tag is shared by all rows that spell it alike.
type tag struct {
	text, folded string
}

func shared(text string) string { return unique.Make(text).Value() }

// profiles returns the file to import, which it may have made in folder, and its rows.
func (o options) profiles(folder string) (file string, rows []row, err error) {
	made := filepath.Join(folder, "profiles.csv")
	file = o.file
	if file == "" {
		file, err = made, writeCorpus(made, o.seed, o.rows)
	}
	if err == nil {
		rows, err = readRows(file)
	}
	if err != nil || !o.rare {
		return file, rows, err
	}
	makeRare(rows)
	return made, rows, writeRows(made, rows, func(r row) []byte {
		var line bytes.Buffer
		_ = csv.NewWriter(&line).WriteAll([][]string{{strconv.FormatUint(r.key, 10), r.keywords(), r.gender, r.degree, r.city}})
		return line.Bytes()
	})
}

// profileSource names the profiles. A file is known by its name and size.
func (o options) profileSource() (string, error) {
	source := fmt.Sprintf("%d profiles made up, seed %d", o.rows, o.seed)
	if o.file != "" {
		info, err := os.Stat(o.file)
		if err != nil {
			return "", err
		}
		source = fmt.Sprintf("profiles of %s, %d bytes", info.Name(), info.Size())
	}
	if o.rare {
		source += ", with rare tags"
	}
	return source, nil
}

// makeRare ends every tenth tag in three Chinese characters that no other has.
func makeRare(rows []row) {
	const first, span = '一', 3000
	var digits []rune
	for r := rune(first); len(digits) < span; r++ {
		if fold.String(string(r)) == string(r) {
			digits = append(digits, r)
		}
	}
	seen := 0
	for _, r := range rows {
		for i, t := range r.tags {
			seen++
			if seen%10 == 0 {
				// A factor that is prime to span spreads the numbers, and keeps them apart.
				n := seen / 10 * 1_000_003 % (span * span * span)
				ending := string([]rune{digits[n%span], digits[n/span%span], digits[n/span/span]})
				r.tags[i] = &tag{text: t.text + ending, folded: t.folded + ending}
			}
		}
	}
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
	indexes, tags := map[uint64]int{}, map[string]*tag{}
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
		// These are substrings, which would keep their whole line in memory unless interned.
		r := row{key: record.Key.Number, gender: shared(record.Values[1]), degree: shared(record.Values[2]), city: shared(record.Values[3])}
		for _, text := range users.Fields[0].Split(record.Values[0]) {
			if tags[text] == nil {
				tags[text] = &tag{text: strings.Clone(text), folded: fold.String(text)}
			}
			r.tags = append(r.tags, tags[text])
		}
		if index, repeated := indexes[record.Key.Number]; repeated {
			rows[index] = r
		} else {
			indexes[record.Key.Number] = len(rows)
			rows = append(rows, r)
		}
	}
}
