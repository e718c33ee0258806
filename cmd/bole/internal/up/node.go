package up

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// stopTimeout is how long a node may take to stop before it is killed. It is
// longer than a node's own wait for open requests.
const stopTimeout = 45 * time.Second

// node is one serve process.
type node struct {
	index  int
	http   string
	output *output
	// process is nil until it has started.
	process atomic.Pointer[os.Process]
	// err is set when run returns, and is nil after exit status 0.
	err error
}

func newNode(index int, http string, log *console) *node {
	return &node{index: index, http: http, output: &output{log: log, index: index}}
}

// run returns when the process has ended. The end of ctx asks it to stop.
func (n *node) run(ctx context.Context, o Options) {
	// Linux sends the parent-death signal when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	cmd := exec.CommandContext(ctx, o.Program, slices.Concat([]string{"serve"}, o.Args, []string{
		"-index_num", strconv.Itoa(n.index), "-peers", strings.Join(o.Peers, ","), "-http", n.http})...)
	cmd.Stdout, cmd.Stderr = n.output, n.output
	cmd.SysProcAttr = attributes()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	err := cmd.Start()
	if err == nil {
		n.process.Store(cmd.Process)
		err = cmd.Wait()
	}
	if cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		n.err = err
	}
	n.output.endLine()
}

// reload has the node read its config again, unless it has ended.
func (n *node) reload() {
	if process := n.process.Load(); process != nil {
		_ = process.Signal(syscall.SIGHUP)
	}
}

func (n *node) outcome() string {
	if n.err == nil {
		return "exit status 0"
	}
	return n.err.Error()
}

// startFailure gives the node's own reason for ending, if it stated one.
func (n *node) startFailure() error {
	if reason := n.output.bufferedText(); reason != "" {
		return fmt.Errorf("node %d: %s", n.index, strings.TrimPrefix(reason, "bole: "))
	}
	return fmt.Errorf("node %d ended before the cluster was ready (%s)", n.index, n.outcome())
}
