package guess

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bole/common/config"
	"bole/common/schema"
	"bole/doc2db/internal/read"
)

const (
	// maxColumns is about what a MySQL table can have.
	maxColumns = 1000
	// namedFaults is how many of the rows that the import will reject are named.
	namedFaults = 5
)

// FromFile reads all of a CSV, XLSX or JSON file, so that the guess fits every row.
// If name is empty, the collection is named after the file.
func FromFile(ctx context.Context, path, encoding, name string) (*Draft, error) {
	base := filepath.Base(path)
	d := &Draft{Collection: cmp.Or(name, identifier(strings.TrimSuffix(base, filepath.Ext(base)), "records"))}
	d.table = d.Collection
	seen := &columnSet{byHeading: map[string]*column{}, rows: map[string]int{}, sheets: map[string]map[*column]int{}}
	explorer, err := read.NewExplorer(encoding, seen.add)
	if err != nil {
		return nil, err
	}
	err = readFile(ctx, explorer, path, func(item read.Item) {
		if item.Note != "" {
			d.Notes = append(d.Notes, fmt.Sprintf("%s: note: %s", item.Location, item.Note))
		}
	})
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return nil, err
	}
	rows := seen.settle()
	if rows == 0 {
		return nil, fmt.Errorf("%s has no rows under a header to guess from", path)
	} else if len(seen.columns) > maxColumns {
		return nil, fmt.Errorf("%s has more than the limit of %d columns", path, maxColumns)
	}
	d.origin = fmt.Sprintf("the %d rows of %s", rows, base)
	if err := d.fill(d.takeKey(seen.columns, rows), false); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i := range d.fields {
		// The groups tell the importer that the field's heading is one of several rows.
		if path := explorer.Path(d.fields[i].from.name); path != "" {
			d.fields[i].Headers = []string{path}
		}
	}
	return d, d.dryRun(ctx, path, encoding)
}

func readFile(ctx context.Context, reader *read.Reader, path string, emit func(read.Item)) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is no plain file; name a CSV, XLSX or JSON file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	return reader.Read(path, file, func(item read.Item) error {
		emit(item)
		return ctx.Err()
	})
}

// columnSet gathers the columns of every sheet by their headings.
type columnSet struct {
	columns []*column
	// byHeading has each column as it is written and under read.ExactHeading.
	byHeading map[string]*column
	// rows counts each sheet's rows, and sheets has the last line on which each of its columns stood.
	rows   map[string]int
	sheets map[string]map[*column]int
}

func (s *columnSet) add(row read.Row) {
	sheet := row.Location.Source
	s.rows[sheet]++
	if s.sheets[sheet] == nil {
		s.sheets[sheet] = map[*column]int{}
	}
	for _, cell := range row.Cells {
		if len(s.columns) > maxColumns {
			return
		}
		c := s.column(cell.Heading)
		switch {
		case s.sheets[sheet][c] == row.Location.Line:
			c.leftOut = "two columns have this heading; rename one"
		case cell.List != nil:
			c.addList(cell.List)
		default:
			c.addCell(cell)
		}
		s.sheets[sheet][c] = row.Location.Line
	}
}

func (s *columnSet) column(heading string) *column {
	if s.byHeading[heading] == nil {
		exact := read.ExactHeading(heading)
		if s.byHeading[exact] == nil {
			c := newColumn(schema.Trim(heading))
			// Past the first column, a name such as company_id is more likely another table's key.
			if name := words(heading); ownKeyName.MatchString(name) || len(s.columns) == 0 && keyName.MatchString(name) {
				c.keys = map[uint64]struct{}{}
			}
			s.byHeading[exact], s.columns = c, append(s.columns, c)
		}
		s.byHeading[heading] = s.byHeading[exact]
	}
	return s.byHeading[heading]
}

// settle marks the columns that are empty, and counts the rows.
func (s *columnSet) settle() (rows int) {
	for _, count := range s.rows {
		rows += count
	}
	for _, c := range s.columns {
		if c.name == "" {
			c.leftOut = "it has no name"
		} else if c.filled == 0 {
			c.leftOut = cmp.Or(c.leftOut, "it is empty")
		}
	}
	return rows
}

// takeKey returns the columns other than the key.
func (d *Draft) takeKey(columns []*column, rows int) []*column {
	isKey := func(c *column) bool { return len(c.keys) == rows && c.unfit() == "" && len(columns) > 1 }
	at := slices.IndexFunc(columns, func(c *column) bool { return isKey(c) && words(c.name) == "id" })
	if at < 0 {
		at = slices.IndexFunc(columns, isKey)
	}
	if at >= 0 {
		d.key, d.keyWhy = identifier(columns[at].name, "id"), "a different whole number in every row"
		if d.key != columns[at].name {
			d.keyHeader = columns[at].name
		}
		return slices.Delete(columns, at, at+1)
	}
	d.key, d.contentKeys = "id", true
	d.keyWhy = "made from each row's values, since no id column has a different whole number in every row"
	// The importer must not take a column of the file for the key.
	for slices.ContainsFunc(columns, func(c *column) bool {
		return strings.ReplaceAll(words(c.name), " ", "") == strings.ReplaceAll(d.key, "_", "")
	}) {
		d.key = "bole_" + d.key
	}
	return columns
}

// dryRun reads the file as the import will, and notes the rows that it will reject.
func (d *Draft) dryRun(ctx context.Context, path, encoding string) error {
	settings, err := config.Parse(d.Config())
	if err != nil {
		return err
	}
	reader, err := read.New(settings.Collections[0], encoding)
	if err != nil {
		return err
	}
	faults := 0
	err = readFile(ctx, reader, path, func(item read.Item) {
		if item.Err == nil {
			return
		}
		faults++
		if faults <= namedFaults {
			d.Notes = append(d.Notes, fmt.Sprintf("%s: will be rejected: %v", item.Location, item.Err))
		}
	})
	if faults > namedFaults {
		d.Notes = append(d.Notes, fmt.Sprintf("%d more rows will be rejected; doc2db names each.", faults-namedFaults))
	}
	return err
}
