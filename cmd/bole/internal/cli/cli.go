// Package cli reads bole's command line and runs the command that it names.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/golang/glog"

	"bole/cmd/bole/internal/serve"
	"bole/cmd/bole/internal/up"
	"bole/common/access"
	httpserver "bole/http_server"
	"bole/index"
)

const usage = `Usage: bole COMMAND [flags]

  init     write a config, guessed from a file or a table
  up       run every node on this machine, until Ctrl-C
  serve    run one node
  verify   compare the index with the table
  reshard  change the number of shards while serving; needs -etcd
  logs     add, search, list, verify or drop logs
  token    sign a token that reads part of a collection
  version  print the program's version and its on-disk format

bole COMMAND -h lists a command's flags.
`

// usageError is a mistake in the command line.
type usageError struct{ error }

// Run returns the exit code: 1 if the command failed, 2 on wrong usage. That of bole logs search is as grep's.
func Run(ctx context.Context, version string, args []string, stdout, stderr io.Writer) int {
	defer glog.Flush()
	gin.SetMode(gin.ReleaseMode)
	if len(args) == 0 {
		_, _ = io.WriteString(stderr, usage)
		return 2
	}
	var err error
	switch command, rest := args[0], args[1:]; command {
	case "init":
		err = runInit(ctx, rest, stdout, stderr)
	case "serve":
		err = runServe(ctx, rest, stdout)
	case "up":
		err = runUp(ctx, rest, stdout, stderr)
	case "verify":
		err = runVerify(ctx, rest, stdout)
	case "reshard":
		err = runReshard(ctx, rest, stdout)
	case "logs":
		err = runLogs(ctx, rest, stdout, stderr)
	case "token":
		err = runToken(rest, stdout)
	case "version":
		_, err = fmt.Fprintf(stdout, "bole %s\nindex format %d\n", version, index.Format)
	case "help", "-h", "-help", "--help":
		_, err = io.WriteString(stdout, usage)
	default:
		err = usageError{fmt.Errorf("unknown command %q; bole help lists the commands", withoutPassword(command))}
	}
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	} else if errors.Is(err, errNoMatch) {
		return 1
	}
	_, _ = fmt.Fprintln(stderr, "bole:", strings.ReplaceAll(err.Error(), "\n", "; "))
	if errors.As(err, new(usageError)) || errors.As(err, new(searchError)) {
		return 2
	}
	return 1
}

func runServe(ctx context.Context, args []string, stdout io.Writer) error {
	f := newNodeFlags("serve")
	number := f.Int("index_num", -1, "this node's place in -peers, from 0 (required)")
	listen := f.String("listen", "", "address to take peers' connections on, if not this node's in -peers")
	pprof := f.String("pprof", "", "loopback `address` at which to serve Go's profiles, under /debug/pprof/")
	if err := f.parse(args, stdout); err != nil {
		return err
	}
	if *number < 0 || *number >= len(f.network.Peers) {
		return usageError{fmt.Errorf("give -index_num, this node's place in -peers, from 0 to %d", len(f.network.Peers)-1)}
	}
	origins, err := httpserver.ParseOrigins(f.corsOrigins)
	if err != nil {
		return usageError{fmt.Errorf("-cors_origins: %w", err)}
	}
	keys, err := access.ReadKeys(os.Getenv)
	if err != nil {
		return err
	}
	if err := f.dialOpenSearch(); err != nil {
		return err
	}
	defer f.network.OpenSearch.Close()
	return serve.Run(ctx, serve.Options{
		DataDir: f.dataDir, DSN: f.dsn, Config: f.config, Network: f.network, Listen: *listen, Number: *number, HTTP: f.httpOf(*number),
		CompareInterval: f.compareInterval, JoinedInterval: f.joinedInterval(), Limits: *f.limits, Pprof: *pprof, Keys: keys, Origins: origins,
		LogStore: f.storeIn(f.dataDir), S3Endpoint: f.s3Endpoint,
	})
}

func runUp(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	f := newNodeFlags("up")
	if err := f.parse(args, stdout); err != nil {
		return err
	}
	// This checks the flags' form. Whether OpenSearch must answer is for each node to decide.
	if err := f.dialOpenSearch(); err != nil {
		return err
	}
	f.network.OpenSearch.Close()
	program, err := os.Executable()
	if err != nil {
		return err
	}
	var passed []string
	f.Visit(func(set *flag.Flag) {
		switch set.Name {
		case "peers", "http", "dsn", "opensearch":
		default:
			passed = append(passed, "-"+set.Name+"="+set.Value.String())
		}
	})
	// In the environment, the passwords do not show in the nodes' command lines.
	for variable, value := range map[string]string{"BOLE_DSN": f.dsn, openSearchVariable: f.openSearch.URLs} {
		if value == "" {
			continue
		}
		if err := os.Setenv(variable, value); err != nil {
			return err
		}
	}
	return up.Run(ctx, up.Options{Program: program, Peers: f.network.Peers, HTTP: f.httpOf(0), TLS: f.network.TLS != nil, Args: passed, Stdout: stdout, Stderr: stderr})
}
