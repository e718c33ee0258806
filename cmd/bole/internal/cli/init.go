package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"bole/common/table"
	"bole/doc2db/guess"
)

const initUsage = `Usage: bole init [flags] FILE
       bole init [flags] -table NAME

Guesses a config from a CSV, XLSX or JSON file, or from an SQL table.

`

const (
	toStdout       = "-"
	defaultDataDir = "bole-data"
)

type initOptions struct {
	dataDir, dsn, config, table, collection, encoding, file string
}

func runInit(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	o, err := parseInit(args, stdout)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(o.config); err == nil && o.config != toStdout {
		return fmt.Errorf("%s exists, and init overwrites nothing; name another file with -config, or print the config with -config -", o.config)
	}
	draft, err := o.draft(ctx)
	if err != nil {
		return err
	}
	report, next := stdout, "Wrote "+o.config+". Next:"
	if o.config == toStdout {
		report, next, o.config = stderr, "Save the config as bole.yaml. Next:", "bole.yaml"
		_, err = stdout.Write(draft.Config())
	} else {
		err = writeNew(o.config, draft.Config())
	}
	if err != nil {
		return err
	}
	draft.Explain(report)
	_, err = fmt.Fprintf(report, "\n%s\n%s", next, o.nextCommands(draft.Collection))
	return err
}

// parseInit takes flags after the file too.
func parseInit(args []string, help io.Writer) (*initOptions, error) {
	o, f := new(initOptions), flag.NewFlagSet("bole init", flag.ContinueOnError)
	f.StringVar(&o.dataDir, "data_dir", defaultDataDir, "folder of the default database")
	f.StringVar(&o.dsn, "dsn", "", "sqlite:PATH, or MySQL as user:pw@tcp(host:3306)/db (default $BOLE_DSN, else sqlite:<data_dir>/bole.db)")
	f.StringVar(&o.config, "config", "bole.yaml", "file to write, which must not exist; - is standard output")
	f.StringVar(&o.table, "table", "", "SQL table or view to guess from")
	f.StringVar(&o.collection, "collection", "", "name of the collection (default the table's or the file's)")
	f.StringVar(&o.encoding, "encoding", "utf-8", "encoding of a text file, such as gb18030; a byte order mark overrides it")
	f.SetOutput(io.Discard)
	err := f.Parse(args)
	if err == nil && f.NArg() > 0 {
		o.file = f.Arg(0)
		err = f.Parse(f.Args()[1:])
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		_, _ = io.WriteString(help, initUsage)
		f.SetOutput(help)
		f.PrintDefaults()
		return nil, err
	case err != nil:
		return nil, usageError{fmt.Errorf("%w; bole init -h lists the flags", err)}
	case f.NArg() > 0 || (o.file == "") == (o.table == ""):
		return nil, usageError{errors.New("init takes either one file or -table NAME; bole init -h lists the flags")}
	case o.file == "-":
		return nil, usageError{errors.New("init reads its file twice, so save standard input as a file first")}
	}
	return o, nil
}

func (o *initOptions) draft(ctx context.Context) (_ *guess.Draft, err error) {
	if o.file != "" {
		return guess.FromFile(ctx, o.file, o.encoding, o.collection)
	}
	db, err := table.Open(table.ResolveDSN(o.dsn, o.dataDir), false)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	return guess.FromTable(ctx, db, o.table, o.collection)
}

func writeNew(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	err = errors.Join(err, file.Close())
	if err != nil {
		// A partial file would make the next bole init refuse to write.
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// nextCommands repeats the flags that were given, except a DSN that may hold a password.
func (o *initOptions) nextCommands(collection string) string {
	shared, remark := " -config "+shellWord(o.config), ""
	if o.dataDir != defaultDataDir {
		shared += " -data_dir " + shellWord(o.dataDir)
	}
	if strings.HasPrefix(o.dsn, "sqlite:") {
		shared += " -dsn " + shellWord(o.dsn)
	} else if o.dsn != "" {
		remark = "Add the same -dsn, or set $BOLE_DSN to it.\n"
	}
	commands := "  bole up" + shared + "\n" + remark
	if o.file == "" {
		return commands
	}
	if o.encoding != "utf-8" {
		shared += " -encoding " + shellWord(o.encoding)
	}
	return "  doc2db" + shared + " -collection " + shellWord(collection) + " " + shellWord(o.file) + "\n" + commands
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\pL\pN_./:-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
