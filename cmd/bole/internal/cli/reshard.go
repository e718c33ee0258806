package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"bole/index"
)

func runReshard(ctx context.Context, args []string, stdout io.Writer) error {
	f := newFlags("reshard")
	shards := f.Int("shards", 0, "the new number of shards, which go to the nodes from 0 on (required)")
	if err := f.parse(args, stdout); err != nil {
		return err
	}
	if *shards < 1 || len(f.network.Etcd) == 0 {
		return usageError{errors.New("give -shards, the new number of shards, and the nodes' -etcd")}
	}
	// Without -replicas the cluster keeps its current number of replicas.
	replicas := 0
	f.Visit(func(set *flag.Flag) {
		if set.Name == "replicas" {
			replicas = f.network.Replicas
		}
	})
	return index.Reshard(ctx, f.network, *shards, replicas, func(step string) { fmt.Fprintln(stdout, step) })
}
