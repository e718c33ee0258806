// Package config reads the YAML file that -config names.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"bole/common/schema"
)

// Config is what every program of one cluster must agree on.
type Config struct {
	Collections []*schema.Collection
}

// file is the YAML as it is written.
type file struct{}

// Load reads the config at path. An empty path gives the defaults.
func Load(path string) (*Config, error) {
	config := &Config{Collections: []*schema.Collection{schema.Users()}}
	if path == "" {
		return config, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("-config: %w", err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var written file
	if err := decoder.Decode(&written); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %s", path, strings.Join(strings.Fields(err.Error()), " "))
	}
	return config, nil
}

// Collection returns the collection with that name.
func (c *Config) Collection(name string) (*schema.Collection, error) {
	var names []string
	for _, collection := range c.Collections {
		if collection.Name == name {
			return collection, nil
		}
		names = append(names, collection.Name)
	}
	return nil, fmt.Errorf("unknown collection %q; the collections are %s", name, strings.Join(names, ", "))
}
