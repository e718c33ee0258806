package opensearchtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"bole/common/testkit/proctest"
)

// Server is one node. The embedded Process, which has Kill, Logs and PID, is that of its latest start.
// Launch and Restart replace it, and must not run beside other calls of it.
type Server struct {
	*proctest.Process
	// Address is host:port, and URL has http:// before it. Both outlast a restart.
	Address, URL string
	// DataDir holds its indexes.
	DataDir string

	programs     installation
	env, command []string
}

func newServer(programs installation, folder string, o Options, settings map[string]any) (*Server, error) {
	s := &Server{DataDir: filepath.Join(folder, "data"), programs: programs}
	if given, ok := settings["path.data"].(string); ok {
		s.DataDir = given
	}
	settings["path.data"], settings["path.logs"], settings["path.repo"] = s.DataDir, filepath.Join(folder, "logs"), filepath.Join(folder, "snapshots")
	if err := writeConfig(programs, folder, settings); err != nil {
		return nil, err
	}
	s.env, s.command = launcher(programs, folder, o)
	user := serverUser()
	if user == nil {
		return s, nil
	}
	return s, filepath.WalkDir(folder, func(path string, _ os.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, int(user.Uid), int(user.Gid)))
	})
}

// serverUser is nobody if the caller is root, as whom OpenSearch refuses to run, and otherwise nil.
func serverUser() *syscall.Credential {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// Launch kills the server if it runs, and starts it on the same data and ports. It does not wait.
func (s *Server) Launch() error {
	if s.Process != nil {
		s.Kill()
	}
	process, err := proctest.StartAs(serverUser(), s.programs.home(), s.env, s.command[0], s.command[1:]...)
	if err != nil {
		return fmt.Errorf("start OpenSearch: %w", err)
	}
	s.Process = process
	return nil
}

// WaitReady waits until the server has a cluster manager and knows its indexes. Their shards may still be recovering.
func (s *Server) WaitReady(ctx context.Context) error {
	return s.Until(ctx, func() bool {
		var state struct {
			Manager string `json:"cluster_manager_node"`
			Blocks  struct {
				Global map[string]struct{ Retryable bool }
			}
		}
		err := s.Call(ctx, http.MethodGet, "/_cluster/state/cluster_manager_node,blocks?local=true", nil, &state)
		ready := err == nil && state.Manager != ""
		for _, block := range state.Blocks.Global {
			ready = ready && !block.Retryable
		}
		if !ready {
			// Faster polling takes CPU from the start itself.
			time.Sleep(100 * time.Millisecond)
		}
		return ready
	})
}

// Restart is Launch and then WaitReady.
func (s *Server) Restart(ctx context.Context) error {
	if err := s.Launch(); err != nil {
		return err
	}
	return s.WaitReady(ctx)
}

// Freeze stops the server with its connections open, until Thaw or Kill.
func (s *Server) Freeze() error { return s.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen server go on.
func (s *Server) Thaw() error { return s.Signal(syscall.SIGCONT) }

// StatusError is an answer other than 2xx.
type StatusError struct {
	Request string
	Status  int
	Body    string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s: status %d: %s", e.Request, e.Status, e.Body)
}

// Call sends a request over a new connection, and decodes the answer into reply unless that is nil.
// A body that is a string or a []byte goes as it is, and any other but nil as JSON. An answer other than 2xx is a *StatusError.
func (s *Server) Call(ctx context.Context, method, path string, body, reply any) error {
	text, err := encode(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return &StatusError{method + " " + path, response.StatusCode, string(answer)}
	case reply == nil:
		return nil
	}
	return json.Unmarshal(answer, reply)
}

func encode(body any) ([]byte, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case string:
		return []byte(body), nil
	case []byte:
		return body, nil
	}
	return json.Marshal(body)
}
