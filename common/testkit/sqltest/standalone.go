package sqltest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

// ErrNotInstalled is returned by Own if MariaDB is not installed.
var ErrNotInstalled = errors.New("no server to start")

// Owned is a MariaDB server of a program that is not a test.
type Owned struct {
	*Server
	owner owner
}

// Own starts a server, which the caller must Close.
func Own() (*Owned, error) {
	o := new(Owned)
	apart(func() { o.Server = MariaDB(&o.owner) })
	if err := o.owner.err; err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Reboot is Restart with the usual options.
func (o *Owned) Reboot() error {
	apart(func() { o.Restart(&o.owner) })
	return o.owner.err
}

// Close kills the server and removes its files.
func (o *Owned) Close() { o.owner.cleanUp() }

// Standalone is Own for a program that needs only the DSN. The options override the tests' own.
func Standalone(options ...string) (dsn string, stop func(), err error) {
	o, err := Own()
	if err != nil {
		return "", nil, err
	}
	if options != nil {
		apart(func() { o.Restart(&o.owner, options...) })
		if o.owner.err != nil {
			o.Close()
			return "", nil, o.owner.err
		}
	}
	return o.DSN, o.Close, nil
}

// owner has the part of testing.TB that starting a server uses. As in a test, a
// fatal error ends the goroutine that reports it.
type owner struct {
	testing.TB
	cleanups []func()
	err      error
}

func (*owner) Helper()                  {}
func (*owner) Name() string             { return "Standalone" }
func (*owner) Context() context.Context { return context.Background() }
func (*owner) Logf(string, ...any)      {}
func (*owner) FailNow()                 { runtime.Goexit() }
func (o *owner) Failed() bool           { return o.err != nil }
func (o *owner) Cleanup(f func())       { o.cleanups = append(o.cleanups, f) }

func (o *owner) Errorf(format string, args ...any) {
	o.err = errors.Join(o.err, fmt.Errorf(format, args...))
}

func (o *owner) Fatalf(format string, args ...any) {
	o.Errorf(format, args...)
	o.FailNow()
}

func (o *owner) Skipf(format string, args ...any) {
	o.Fatalf("%w: %s", ErrNotInstalled, fmt.Sprintf(format, args...))
}

func (o *owner) Fatal(args ...any) { o.Fatalf("%s", fmt.Sprint(args...)) }
func (o *owner) Skip(args ...any)  { o.Skipf("%s", fmt.Sprint(args...)) }

func (o *owner) cleanUp() {
	for _, f := range slices.Backward(o.cleanups) {
		apart(f)
	}
}

// apart runs f to its end, in a goroutine that f may exit.
func apart(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}
