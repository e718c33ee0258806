package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"time"

	"bole/cmd/bole/internal/serve"
	"bole/common/logflags"
	"bole/index/opensearch"
)

// firstHTTPPort is node 0's.
const firstHTTPPort = 4678

// flags are those that the commands share.
type flags struct {
	*flag.FlagSet
	networkFlags
	storeFlags
	corsOrigins                string
	dataDir, dsn, config, http string
	compareInterval            time.Duration
	openSearch                 opensearch.Options
	// limits is nil on a command that runs no node.
	limits *serve.Limits
}

func newFlags(command string) *flags {
	f := &flags{FlagSet: flag.NewFlagSet("bole "+command, flag.ContinueOnError), compareInterval: 5 * time.Second}
	f.StringVar(&f.dataDir, "data_dir", "bole-data", "folder of the indexes, and of the default database")
	f.StringVar(&f.dsn, "dsn", "", "sqlite:PATH, or MySQL as user:pw@tcp(host:3306)/db (default $BOLE_DSN, else sqlite:<data_dir>/bole.db)")
	f.StringVar(&f.config, "config", "", "YAML file with further collections, synonyms and dictionary words")
	f.add(f.FlagSet)
	logflags.Add(f.FlagSet)
	return f
}

// newNodeFlags adds the flags of the commands that run nodes.
func newNodeFlags(command string) *flags {
	f := newFlags(command)
	f.StringVar(&f.http, "http", "", "HTTP address; on up it is node 0's, and the others take the next ports (default 127.0.0.1:<4678+index_num>)")
	f.StringVar(&f.corsOrigins, "cors_origins", "", "other sites whose pages may call the node, such as https://app.example.com, parted by commas")
	f.DurationVar(&f.compareInterval, "compare_interval", f.compareInterval, "least pause between routine comparisons of the index with the whole table; if not given, 12h for joins that are followed by a log")
	f.addStore(f.FlagSet)
	addOpenSearch(f.FlagSet, &f.openSearch)
	f.limits = new(serve.Limits)
	addLimits(f.FlagSet, f.limits)
	return f
}

// parseFlags writes the list of flags to help if that is asked for.
func parseFlags(f *flag.FlagSet, args []string, help io.Writer) error {
	f.SetOutput(io.Discard)
	switch err := f.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		f.SetOutput(help)
		f.Usage()
		return err
	case err != nil:
		return usageError{fmt.Errorf("%s; %s -h lists the flags", withoutPassword(err.Error()), f.Name())}
	case f.NArg() > 0:
		return usageError{fmt.Errorf("%s takes only flags; %s -h lists them", f.Name(), f.Name())}
	}
	return nil
}

func (f *flags) parse(args []string, help io.Writer) error {
	if err := parseFlags(f.FlagSet, args, help); err != nil {
		return err
	}
	if f.compareInterval <= 0 {
		return usageError{errors.New("-compare_interval must be above zero, such as 30s")}
	}
	if f.limits != nil {
		if err := checkLimits(*f.limits); err != nil {
			return err
		}
	}
	if err := f.read(); err != nil {
		return err
	}
	return logflags.Apply(f.FlagSet)
}

// joinedInterval is long unless -compare_interval is given, since a comparison reads every row of every join.
func (f *flags) joinedInterval() time.Duration {
	interval := 12 * time.Hour
	f.Visit(func(set *flag.Flag) {
		if set.Name == "compare_interval" {
			interval = f.compareInterval
		}
	})
	return interval
}

func (f *flags) httpOf(node int) string {
	if f.http != "" {
		return f.http
	}
	return fmt.Sprint("127.0.0.1:", firstHTTPPort+node)
}
