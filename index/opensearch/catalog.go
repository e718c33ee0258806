package opensearch

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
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
	Settings struct {
		Index struct {
			UUID string
			// History changes where a snapshot is restored over the closed index, which keeps its UUID.
			History struct{ UUID string }
		}
	}
}

// uuid changes whenever the index's documents are replaced.
func (d description) uuid() string { return d.Settings.Index.UUID + d.Settings.Index.History.UUID }

// aliasOf returns the alias that shows a collection's index. A dot and more make the names of its indexes.
func (c *Client) aliasOf(collection string) string {
	return c.prefix + "-" + strings.ToLower(collection)
}

// describe takes a name, or a pattern with a star.
func (c *Client) describe(ctx context.Context, name string) (found map[string]description, _ error) {
	err := c.call(ctx, http.MethodGet, "/"+url.PathEscape(name)+"?local=true&filter_path=*.aliases,*.mappings._meta,*.settings.index.uuid,*.settings.index.history", nil, &found)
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
