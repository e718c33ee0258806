package proctest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const pollInterval = 10 * time.Millisecond

// Process is a started program. Its methods may be called from any goroutine.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr buffer
	// err is set before done is closed.
	err  error
	done chan struct{}
}

// Start runs a program. On Linux it dies with the caller. It does not inherit
// BOLE_ variables, so a developer's BOLE_DSN never brings a real database in.
func Start(program string, args ...string) (*Process, error) {
	return StartWith(nil, program, args...)
}

// StartWith is Start with further variables, each as NAME=value.
func StartWith(env []string, program string, args ...string) (*Process, error) {
	return start(env, exec.Command(program, args...), nil)
}

// StartAs is StartWith in a working folder, and as another user unless that is nil.
func StartAs(user *syscall.Credential, folder string, env []string, program string, args ...string) (*Process, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = folder
	return start(env, cmd, user)
}

func start(env []string, cmd *exec.Cmd, user *syscall.Credential) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BOLE_") })
	p.cmd.Env = append(p.cmd.Env, env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.cmd.SysProcAttr = attributes()
	p.cmd.SysProcAttr.Credential = user
	// A child that outlives the program would hold its output open for ever.
	p.cmd.WaitDelay = 5 * time.Second

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the thread that started the child ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			p.err = p.cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// PID is the id of the process, and of the process group that it leads.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Logs returns the standard error so far.
func (p *Process) Logs() string { return p.stderr.String() }

// Signal sends a signal and does not wait for its effect.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Ended reports whether the process is gone.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// ExitCode waits for the end of the process. It is -1 after a fatal signal.
func (p *Process) ExitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Wait returns nil once the process has exited with status 0. If ctx ends first,
// it kills the process. An error carries the logs.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.done:
		if p.err != nil {
			return p.failure(p.err)
		}
		return nil
	case <-ctx.Done():
		p.Kill()
		return p.failure(ctx.Err())
	}
}

// Until waits for a condition, and fails if the process or ctx ends first.
func (p *Process) Until(ctx context.Context, holds func() bool) error {
	for !holds() {
		select {
		case <-p.done:
			return p.failure(fmt.Errorf("ended early (%s)", p.cmd.ProcessState))
		case <-ctx.Done():
			return p.failure(ctx.Err())
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// Stop sends SIGTERM and then acts as Wait.
func (p *Process) Stop(ctx context.Context) error {
	if err := p.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return p.Wait(ctx)
}

// Kill sends SIGKILL, unless the process is gone, and waits for its end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // Fails only when the process is gone.
	<-p.done
}

// failure leaves the arguments out, since they may hold a password.
func (p *Process) failure(cause error) error {
	return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), cause, p.Logs())
}

type buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
