// Package prune decides whether an import may remove what is gone from its source.
package prune

import (
	"flag"
	"fmt"
)

// ForceFlag is the flag that lifts the guard, for messages.
const ForceFlag = "-force_prune"

// Policy is what the command line asks for. The zero value removes nothing.
type Policy struct{ prune, force bool }

// AddFlags defines -prune and ForceFlag.
func (p *Policy) AddFlags(flags *flag.FlagSet) {
	flags.BoolVar(&p.prune, "prune", false, "remove what is gone from the source, unless that is more than half of it")
	flags.BoolVar(&p.force, ForceFlag[1:], false, "as -prune, even if more than half is gone")
}

// Enabled reports whether anything is to be removed.
func (p Policy) Enabled() bool { return p.prune || p.force }

// Forced reports whether ForceFlag was given.
func (p Policy) Forced() bool { return p.force }

// Loss is what pruning would take from one source.
type Loss struct {
	// Stored is what the source had before this run, so that additions cannot hide a loss. Gone is a part of it.
	Gone, Stored int
}

// OverHalf reports whether the loss is more likely an accident than an edit.
func (l Loss) OverHalf() bool { return 2*l.Gone > l.Stored }

// Check returns why nothing may be removed, or nil. The noun is a plural, such as "rows".
func (p Policy) Check(loss Loss, noun string) error {
	if p.force || !loss.OverHalf() {
		return nil
	}
	return fmt.Errorf("%d of its %d %s would be removed, which is more than half; %s removes them", loss.Gone, loss.Stored, noun, ForceFlag)
}
