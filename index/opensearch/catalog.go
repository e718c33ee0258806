package opensearch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/golang/glog"
)

// identity is the _meta of an index: whose it is, and what it copies.
type identity struct {
	Prefix     string `json:"prefix"`
	Collection string `json:"collection"`
	Generation string `json:"generation"`
	Shards     int    `json:"shards"`
	Database   string `json:"database"`
	Server     string `json:"server"`
	Table      string `json:"table"`
	// Build is random, and ends the alias that the index is read and written through.
	Build string `json:"build"`
}

// check refuses an index that another prefix, collection or database has.
func (c *Client) check(index string, found identity, collection string, database *Database) error {
	switch {
	case found.Prefix != c.prefix || found.Collection != collection:
		return fmt.Errorf("the index %s in OpenSearch was not made for the collection %s under this prefix; give another -opensearch_prefix", index, collection)
	case !database.knows(found.Server):
		return fmt.Errorf("the index %s in OpenSearch copies the table %s of %s, on the server %s, and this node has %s, on %s; %s",
			index, found.Table, found.Database, found.Server, database.Address, database.server(), remedy)
	}
	return nil
}

const remedy = "give another -opensearch_prefix, or delete that index"

// description is what Bole reads of an index's definition.
type description struct {
	Aliases  map[string]struct{}
	Mappings struct {
		Meta identity `json:"_meta"`
	}
	Settings struct{ Index struct{ UUID string } }
}

// aliasOf returns the alias that shows a collection's index. A dot and more make the names of its indexes.
func (c *Client) aliasOf(collection string) string {
	return c.prefix + "-" + strings.ToLower(collection)
}

// describe takes a name, or a pattern with a star.
func (c *Client) describe(ctx context.Context, name string) (found map[string]description, _ error) {
	err := c.call(ctx, http.MethodGet, "/"+url.PathEscape(name)+"?local=true&filter_path=*.aliases,*.mappings._meta,*.settings.index.uuid", nil, &found)
	return found, err
}

// indexesOf returns those that are named like a collection's, less those of their state.
func (c *Client) indexesOf(ctx context.Context, collection string) (map[string]description, error) {
	found, err := c.describe(ctx, c.aliasOf(collection)+".*")
	for name := range found {
		if strings.HasSuffix(name, stateSuffix) {
			delete(found, name)
		}
	}
	return found, err
}

// create reports false if another node was first.
func (c *Client) create(ctx context.Context, name string, definition object) (made bool, _ error) {
	err := c.call(ctx, http.MethodPut, "/"+name, definition, nil)
	if hasType(err, "resource_already_exists_exception") {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("make the index %s: %w", name, err)
	}
	return true, nil
}

// Claim fails if the collection's name in OpenSearch is taken by another database's index, or by one of another
// table that is not of a known generation.
func (c *Client) Claim(ctx context.Context, d Definition, known []string) error {
	found, err := c.indexesOf(ctx, d.Collection.Name)
	for name, index := range found {
		meta := index.Mappings.Meta
		if err := c.check(name, meta, d.Collection.Name, d.Database); err != nil {
			return err
		} else if meta.Table != d.Collection.Table && !slices.Contains(known, meta.Generation) {
			return fmt.Errorf("the index %s in OpenSearch copies the table %s of %s, and this node has the table %s; %s", name, meta.Table, meta.Database, d.Collection.Table, remedy)
		}
	}
	return err
}

// Show makes the collection's alias name this index alone, in one step.
func (x *Index) Show(ctx context.Context) error {
	alias := x.Client.aliasOf(x.Collection.Name)
	found, err := x.Client.indexesOf(ctx, x.Collection.Name)
	if err != nil {
		return err
	}
	var actions []object
	if _, shown := found[x.name].Aliases[alias]; !shown {
		actions = append(actions, object{"add": object{"index": x.name, "alias": alias}})
	}
	for name, index := range found {
		if _, shown := index.Aliases[alias]; shown && name != x.name {
			if err := x.Client.check(name, index.Mappings.Meta, x.Collection.Name, x.Database); err != nil {
				return err
			}
			actions = append(actions, object{"remove": object{"index": name, "alias": alias}})
		}
	}
	if actions == nil {
		return nil
	}
	if err := x.Client.call(ctx, http.MethodPost, "/_aliases", object{"actions": actions}, nil); !hasStatus(err, http.StatusNotFound) {
		return err
	}
	// Another node was first.
	return nil
}

// Tend deletes a database's indexes of a collection, but those that are kept and those that a stream is reading.
// After a failover it gives the kept the new server's name, by which a new node knows them.
func (c *Client) Tend(ctx context.Context, collection string, database *Database, keep func(generation string, shards int) bool) error {
	found, err := c.indexesOf(ctx, collection)
	for name, index := range found {
		switch meta := index.Mappings.Meta; {
		case c.check(name, meta, collection, database) != nil:
		case !keep(meta.Generation, meta.Shards):
			err = errors.Join(err, c.remove(ctx, collection, name))
		case meta.Server != database.server():
			meta.Server, meta.Database = database.server(), database.Address
			err = errors.Join(err, c.call(ctx, http.MethodPut, "/"+name+"."+meta.Build+"/_mapping", object{"_meta": meta}, nil))
		}
	}
	return err
}

func (c *Client) remove(ctx context.Context, collection, name string) error {
	var stats struct {
		All struct {
			Total struct {
				Search struct {
					Streams int `json:"point_in_time_current"`
				}
			}
		} `json:"_all"`
	}
	if c.call(ctx, http.MethodGet, "/"+name+"/_stats/search", nil, &stats) == nil && stats.All.Total.Search.Streams > 0 {
		return nil
	}
	glog.Infof("%s: removing the index %s from OpenSearch, which no node uses", collection, name)
	if err := c.call(ctx, http.MethodDelete, "/"+name+","+name+stateSuffix+"?ignore_unavailable=true", nil, nil); !hasStatus(err, http.StatusNotFound) {
		return err
	}
	return nil
}
