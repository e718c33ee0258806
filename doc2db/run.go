// Package doc2db is the program that imports files into a collection's SQL table.
package doc2db

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/golang/glog"

	"bole/common/config"
	"bole/common/logflags"
	"bole/common/schema"
	"bole/common/table"
	"bole/doc2db/internal/isolate"
	"bole/doc2db/internal/read"
)

const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
)

const usage = `Usage: doc2db [flags] FILE...
       doc2db [flags] -collection documents SOURCE...

Imports CSV, XLSX and JSON files into the SQL table, which it creates if
needed. A FILE of - is standard input.

The second form imports PDF, Word, Excel, PowerPoint, HTML, Markdown and text
files. A SOURCE is a folder, s3://BUCKET/PREFIX or a site's http(s):// address.

`

type options struct {
	dataDir, dsn, config, collection, encoding, source string
	files                                              []string
	documents                                          documentOptions
}

// usageError is a mistake on the command line.
type usageError struct{ error }

// Run is the whole program, given its arguments without its name. It returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if slices.Equal(args, []string{isolate.Argument}) {
		isolate.Serve(stdin, stdout)
		return exitOK
	}
	defer glog.Flush()
	opts, err := parseFlags(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return exitOK
	} else if err != nil {
		return exitUsage
	}
	out := newReport(stdout, stderr)
	err = opts.run(ctx, stdin, out)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted; run the same import again to finish it")
	}
	out.close(err)
	if errors.As(err, &usageError{}) {
		return exitUsage
	} else if err != nil || !out.whole() {
		return exitFailed
	}
	return exitOK
}

// parseFlags prints its own errors.
func parseFlags(args []string, stderr io.Writer) (*options, error) {
	var opts options
	flags := flag.NewFlagSet("doc2db", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		_, _ = io.WriteString(stderr, usage)
		flags.PrintDefaults()
	}
	flags.StringVar(&opts.dataDir, "data_dir", "bole-data", "`folder` of the default SQLite database")
	flags.StringVar(&opts.dsn, "dsn", "", "`database`: sqlite:PATH or user:password@tcp(host:3306)/db (default $BOLE_DSN, else sqlite:<data_dir>/bole.db)")
	flags.StringVar(&opts.config, "config", "", "YAML config `file`")
	flags.StringVar(&opts.collection, "collection", "", "`name` of the collection whose table to fill (default the config's only one, else users)")
	flags.StringVar(&opts.encoding, "encoding", "utf-8", "`name` of the text files' encoding, such as gb18030; a byte order mark overrides it")
	flags.StringVar(&opts.source, "source", "", "`path` under which the file's rows are remembered, for standard input or a file whose name changes")
	opts.documents.Prune.AddFlags(flags)
	documentFlags := opts.documents.flags()
	documentFlags.VisitAll(func(f *flag.Flag) { flags.Var(f.Value, f.Name, f.Usage) })
	logflags.Add(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	flags.Visit(func(f *flag.Flag) {
		if documentFlags.Lookup(f.Name) != nil {
			opts.documents.given = f.Name
		}
	})
	opts.files = flags.Args()
	if len(opts.files) == 0 {
		flags.Usage()
		return nil, errors.New("no files")
	}
	return &opts, logflags.Apply(flags)
}

func (o *options) run(ctx context.Context, stdin io.Reader, out *report) (err error) {
	cfg, err := config.Load(o.config)
	if err != nil {
		return err
	}
	coll, err := cfg.Collection(o.collectionName(cfg, out))
	if err != nil {
		return usageError{fmt.Errorf("-collection: %w", err)}
	}
	if coll.BuiltIn && coll.Name == schema.DocumentsName {
		if o.source != "" {
			return usageError{errors.New("-source is only for files of rows; a document is known by its own address")}
		}
		return o.importDocuments(ctx, coll, out)
	}
	if o.documents.given != "" {
		return usageError{fmt.Errorf("-%s is only for the built-in collection of documents: -collection documents", o.documents.given)}
	}
	if _, err := read.NamedEncoding(o.encoding); err != nil {
		return usageError{err}
	}
	if coll.Joins != nil {
		return usageError{fmt.Errorf("-collection %s: %w", coll.Name, table.ErrJoined)}
	}
	if err := checkFiles(o.files); err != nil {
		return err
	}
	inputs, err := o.inputs()
	if err != nil {
		return usageError{err}
	}
	db, err := table.Open(table.ResolveDSN(o.dsn, o.dataDir), true)
	if err != nil {
		return usageError{err}
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := db.Create(ctx, coll); err != nil {
		return err
	}
	target, err := db.Table(ctx, read.WithKeyFields(coll))
	if err != nil {
		return err
	}
	coll = target.Collection()
	reader, err := read.New(coll, o.encoding)
	if err != nil {
		return err
	}
	out.target = fmt.Sprintf("table %s of %s", coll.Table, db)
	files, err := newTracker(ctx, db, coll, target, o.documents.Prune, out)
	if err != nil {
		return err
	}
	if err := (&importer{reader, target, out, files}).run(ctx, inputs, stdin); err != nil {
		return err
	}
	return files.conclude(ctx)
}

// collectionName says what it chose wherever there was a choice.
func (o *options) collectionName(cfg *config.Config, out *report) string {
	if o.collection != "" {
		return o.collection
	}
	name := schema.Users().Name
	own := slices.DeleteFunc(slices.Clone(cfg.Collections), func(c *schema.Collection) bool { return c.BuiltIn })
	if len(own) == 1 {
		name = own[0].Name
		out.note(read.Location{Source: o.config}, "importing into "+name+", its only collection; -collection names another")
	} else if len(own) > 1 {
		out.note(read.Location{Source: o.config}, "importing into "+name+", since it has several collections and no -collection is given")
	}
	return name
}

// checkFiles finds a mistyped name before anything is written.
func checkFiles(names []string) error {
	for _, name := range names {
		switch info, err := os.Stat(name); {
		case name == stdinName:
		case err != nil && strings.HasPrefix(name, "-"):
			return lateFlag(name)
		case err != nil && strings.Contains(name, "://"):
			return usageError{errors.New("rows are read from files; to read the documents of a bucket or a site, add -collection documents")}
		case err != nil:
			return fmt.Errorf("%s: %w", name, errors.Unwrap(err))
		case info.IsDir():
			return fmt.Errorf("%s is a folder; name the files in it, or add -collection documents to search them as documents", name)
		}
	}
	return nil
}

func lateFlag(argument string) error {
	// What follows "=" may be a DSN with its password.
	name, _, _ := strings.Cut(argument, "=")
	return usageError{fmt.Errorf("%s: flags go before the files", name)}
}
