package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/golang/glog"
)

// keptFor is how long an index outlasts its last use and its last writer. In that time every node hears of it and closes its copies.
const keptFor = 10 * time.Second

// Keeper looks after one database's indexes, on one goroutine.
type Keeper struct {
	client   *Client
	database *Database
	// unused is by name.
	unused map[string]disuse
}

// disuse is when an index's shares were first seen at some versions.
type disuse struct {
	versions string
	since    time.Time
}

// Keeper returns that of a database.
func (c *Client) Keeper(database *Database) *Keeper { return &Keeper{c, database, map[string]disuse{}} }

// Tend deletes a collection's indexes that are not held, unless one is still written or read, as by another cluster
// with the same prefix. After a failover it gives the held the new server's name, by which a new node knows them.
func (k *Keeper) Tend(ctx context.Context, collection string, held func(generation string, shards int) bool) error {
	found, err := k.client.indexesOf(ctx, collection)
	for name, index := range found {
		switch meta := index.Mappings.Meta; {
		case k.client.check(name, meta, collection, k.database) != nil:
		case held(meta.Generation, meta.Shards):
			delete(k.unused, name)
			if meta.Server != k.database.server() {
				meta.Server, meta.Database = k.database.server(), k.database.Address
				err = errors.Join(err, k.client.call(ctx, http.MethodPut, "/"+name+"."+meta.Build+"/_mapping", object{"_meta": meta}, nil))
			}
		case k.isAbandoned(ctx, name, index):
			glog.Infof("%s: removing the index %s from OpenSearch, which no node uses", collection, name)
			delete(k.unused, name)
			err = errors.Join(err, k.client.call(ctx, http.MethodDelete, "/"+name+","+name+stateSuffix+"?ignore_unavailable=true", nil, nil))
		}
	}
	return err
}

func (k *Keeper) isAbandoned(ctx context.Context, name string, index description) bool {
	x := &Index{Definition: Definition{Shards: index.Mappings.Meta.Shards}, Client: k.client, name: name}
	shares, err := x.readShares(ctx, index.uuid())
	var versions string
	for _, share := range shares {
		versions += fmt.Sprint(share.version)
	}
	if last, seen := k.unused[name]; !seen || last.versions != versions || err != nil && !hasType(err, indexNotFound) {
		k.unused[name] = disuse{versions, time.Now()}
	}
	if time.Since(k.unused[name].since) < keptFor {
		return false
	}
	var stats struct {
		All struct {
			Total struct {
				Search struct {
					Streams int `json:"point_in_time_current"`
				}
			}
		} `json:"_all"`
	}
	return k.client.call(ctx, http.MethodGet, "/"+name+"/_stats/search", nil, &stats) != nil || stats.All.Total.Search.Streams == 0
}
