package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"bole/common/config"
	"bole/index/logs"
)

// storeFlags say where the logs are.
type storeFlags struct{ logStore, s3Endpoint string }

func (s *storeFlags) addStore(set *flag.FlagSet) {
	set.StringVar(&s.logStore, "log_store", "", "folder or s3://bucket/prefix/ that holds the searchable logs (default <data_dir>/logs)")
	set.StringVar(&s.s3Endpoint, "s3_endpoint", "", "`address` of the object store that has -log_store's bucket (default $AWS_ENDPOINT_URL, else Amazon's)")
}

func (s *storeFlags) storeIn(dataDir string) string {
	return cmp.Or(s.logStore, filepath.Join(dataDir, "logs"))
}

// logsFlags are those that the commands under bole logs share.
type logsFlags struct {
	*flag.FlagSet
	storeFlags
	dataDir, config, stream string
	// synopsis follows the command's name in its help.
	synopsis string
	// operands are the arguments that are not flags.
	operands []string
}

func newLogsFlags(command, synopsis string) *logsFlags {
	f := &logsFlags{FlagSet: flag.NewFlagSet("bole logs "+command, flag.ContinueOnError), synopsis: synopsis}
	f.StringVar(&f.dataDir, "data_dir", defaultDataDir, "folder of the default -log_store")
	f.StringVar(&f.config, "config", "", "the nodes' YAML file, for time_zone and the streams' settings")
	f.addStore(f.FlagSet)
	return f
}

// parse takes flags among the operands too. After the first operand only a known name is a flag, since a query may have -word.
func (f *logsFlags) parse(args []string, help io.Writer) error {
	f.SetOutput(io.Discard)
	for len(args) > 0 {
		if err := f.Parse(args); errors.Is(err, flag.ErrHelp) {
			fmt.Fprintf(help, "Usage: %s %s\n\n", f.Name(), f.synopsis)
			f.SetOutput(help)
			f.PrintDefaults()
			return err
		} else if err != nil {
			return f.misuse(err.Error())
		}
		rest := f.Args()
		next := slices.IndexFunc(rest, f.isFlag)
		if parsed := args[:len(args)-len(rest)]; next < 0 || len(parsed) > 0 && parsed[len(parsed)-1] == "--" {
			next = len(rest)
		}
		f.operands, args = append(f.operands, rest[:next]...), rest[next:]
	}
	return nil
}

func (f *logsFlags) isFlag(arg string) bool {
	name, dashed := strings.CutPrefix(arg, "-")
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "-"), "=")
	return arg == "--" || dashed && f.Lookup(name) != nil
}

func (f *logsFlags) parseOnlyFlags(args []string, help io.Writer) error {
	err := f.parse(args, help)
	if err == nil && len(f.operands) > 0 {
		return f.misuse(f.Name() + " takes only flags")
	}
	return err
}

func (f *logsFlags) misuse(mistake string) error {
	return usageError{fmt.Errorf("%s; %s -h lists the flags", mistake, f.Name())}
}

// open returns the store, which the caller must Close.
func (f *logsFlags) open() (*logs.Logs, error) {
	settings, err := config.Load(f.config)
	if err != nil {
		return nil, err
	}
	return logs.Open(logs.Options{Address: f.storeIn(f.dataDir), Endpoint: f.s3Endpoint, Settings: settings.Logs})
}
