package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"bole/common/testkit/proctest"
)

// sphinx has each tag and each attribute's value as one hashed word, does not rank,
// and counts facets on integers. It is asked over the MySQL protocol.
type sphinx struct {
	at deployment
	// values has the text of each integer that stands for a city, degree or gender.
	values []string
}

const sphinxConfig = `source people {
	type = tsvpipe
	tsvpipe_command = cat '%[1]s/people.tsv'
	tsvpipe_field = words
	tsvpipe_attr_string = keywords
	tsvpipe_attr_uint = city
	tsvpipe_attr_uint = degree
	tsvpipe_attr_uint = gender
}
index people {
	source = people
	path = %[2]s/people
	dict = crc
	hitless_words = all
}
indexer {
	mem_limit = 1024M
}
searchd {
	listen = %[3]s:mysql41
	workers = threads
	watchdog = 0
	preopen_indexes = 1
	listen_backlog = 128
	binlog_path =
	log = %[1]s/searchd.log
	pid_file = %[1]s/searchd.pid
}
`

func (s *sphinx) deployment() *deployment { return &s.at }
func (s *sphinx) close()                  { s.at.kill() }
func (s *sphinx) config() string          { return filepath.Join(s.at.folder, "sphinx.conf") }

func (q query) words() string {
	var words []string
	for _, pair := range q.conditions() {
		words = append(words, "w"+strconv.FormatUint(xxhash.Sum64String(pair[0]+"="+pair[1]), 36))
	}
	return strings.Join(words, " ")
}

func (s *sphinx) prepare(ctx context.Context, rows []row) error {
	help, err := exec.CommandContext(ctx, "searchd", "--help").Output()
	s.at.version, s.at.warmUp = string(regexp.MustCompile(`\d+(\.\d+)+`).Find(help)), 15*time.Second
	if s.at.version == "" {
		return errors.Join(errors.New("install Debian's sphinxsearch, or leave it out with -peers"), err)
	}
	codes := map[string]int{}
	code := func(value string) int {
		if _, known := codes[value]; !known {
			codes[value], s.values = len(s.values), append(s.values, value)
		}
		return codes[value]
	}
	oneLine := strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")
	return errors.Join(
		os.MkdirAll(s.at.data(), 0o700),
		os.WriteFile(s.config(), fmt.Appendf(nil, sphinxConfig, s.at.folder, s.at.data(), s.at.address), 0o600),
		writeRows(filepath.Join(s.at.folder, "people.tsv"), rows, func(r row) []byte {
			// Sphinx refuses the id 0.
			return fmt.Appendf(nil, "%d\t%s\t%s\t%d\t%d\t%d\n", r.key+1, query(r).words(), oneLine.Replace(r.keywords()), code(r.city), code(r.degree), code(r.gender))
		}))
}

func (s *sphinx) fill(ctx context.Context) error {
	indexer, err := proctest.Start("indexer", "--config", s.config(), "--all")
	if err != nil {
		return err
	}
	if err := indexer.Wait(ctx); err != nil {
		return fmt.Errorf("%w%s", err, indexer.Stdout())
	}
	return s.start(ctx)
}

func (*sphinx) settle(context.Context) error { return nil }

func (s *sphinx) start(context.Context) error {
	return s.at.launch(nil, "searchd", "--config", s.config(), "--nodetach")
}

func (s *sphinx) load(c class, queries []query) load {
	l := load{addresses: []string{s.at.address}, dial: dialSphinx}
	rest := "20; SHOW META LIKE 'total_found'"
	if c.facets {
		rest = "1000 FACET city LIMIT 1000 FACET degree FACET gender"
	}
	for _, q := range queries {
		l.requests = append(l.requests, fmt.Appendf(nil, "SELECT * FROM people WHERE MATCH('%s') LIMIT %d OPTION ranker=none, max_matches=%s", q.words(), pageSize, rest))
	}
	return l
}

// read takes the total of a search with facets from the last facet, which counts unknown values too.
func (s *sphinx) read(c class, reply []byte) (replySummary, error) {
	sets := strings.Split(strings.TrimSuffix(string(reply), "\f"), "\f")
	v := replySummary{records: strings.Count(sets[0], "\n"), cities: map[string]int{}}
	for number, set := range sets[1:] {
		v.total = 0
		for line := range strings.Lines(set) {
			var name string
			var count int
			if _, err := fmt.Sscan(line, &name, &count); err != nil {
				return v, fmt.Errorf("%q: %w", line, err)
			}
			if code, err := strconv.Atoi(name); err == nil && c.facets && number == 0 {
				v.cities[s.values[code]] = count
			}
			v.total += count
		}
	}
	return v, nil
}

// sphinxConnection gives a reply as lines of cells, with a form feed after each result.
type sphinxConnection struct{ *sql.DB }

func dialSphinx(ctx context.Context, address string) (connection, error) {
	db, err := sql.Open("mysql", "tcp("+address+")/?multiStatements=true")
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, "SHOW TABLES"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return sphinxConnection{db}, nil
}

func (c sphinxConnection) exchange(request []byte, w io.Writer) (int64, error) {
	rows, err := c.Query(string(request))
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	text := make([]byte, 0, 8<<10)
	for more := true; more; more = rows.NextResultSet() {
		names, err := rows.Columns()
		if err != nil {
			return 0, err
		}
		cells := make([]any, len(names))
		for i := range cells {
			cells[i] = new(sql.RawBytes)
		}
		for rows.Next() {
			if err := rows.Scan(cells...); err != nil {
				return 0, err
			}
			for _, cell := range cells {
				text = append(append(text, *cell.(*sql.RawBytes)...), '\t')
			}
			text = append(text, '\n')
		}
		text = append(text, '\f')
	}
	n, err := w.Write(text)
	return int64(n), errors.Join(err, rows.Err())
}
