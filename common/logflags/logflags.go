// Package logflags puts glog's flags beside a program's own.
package logflags

import (
	"flag"
	"fmt"
	"os"
)

// Add copies glog's flags, which it registers on the global set.
func Add(flags *flag.FlagSet) {
	flag.VisitAll(func(f *flag.Flag) { flags.Var(f.Value, f.Name, f.Usage) })
}

// Apply must be called after flags are parsed. Logs go to standard error unless files were
// asked for: glog never deletes its files, and aborts when it cannot write one.
func Apply(flags *flag.FlagSet) error {
	// glog does not make its folder.
	if dir := flags.Lookup("log_dir").Value.String(); dir != "" {
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return fmt.Errorf("-log_dir: %w", err)
		}
		return nil
	}
	chosen := false
	flags.Visit(func(f *flag.Flag) { chosen = chosen || f.Name == "logtostderr" })
	if chosen {
		return nil
	}
	return flags.Set("logtostderr", "true")
}
