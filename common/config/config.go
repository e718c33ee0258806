// Package config reads the YAML file that -config names.
package config

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"bole/common/fold"
	"bole/common/logsearch"
	"bole/common/query"
	"bole/common/schema"
)

// Config is what the file says.
type Config struct {
	// Collections has those of the file, in its order, and then the built-in ones that they do not replace.
	Collections []*schema.Collection
	Synonyms    []query.SynonymGroup
	// Words are folded, and are added to jieba's dictionary.
	Words []string
	Logs  logsearch.Settings
	// Digest tells one file's text from another's.
	Digest string
}

// maxWordChars is the length of the longest words in jieba's own dictionary.
const maxWordChars = 16

// file is the YAML as it is written. Its nodes know their lines.
type file struct {
	Synonyms    []yaml.Node `yaml:"synonyms"`
	Words       []yaml.Node `yaml:"words"`
	TimeZone    yaml.Node   `yaml:"time_zone"`
	Collections yaml.Node   `yaml:"collections"`
	Logs        yaml.Node   `yaml:"logs"`
}

// Load reads the config at path. An empty path gives the defaults.
func Load(path string) (*Config, error) {
	if path == "" {
		return Parse(nil)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("-config: %w", err)
	}
	config, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse reads a config's text. An error names the line of the mistake.
func Parse(text []byte) (*Config, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var written file
	if err := decoder.Decode(&written); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w%s", reword(err), invisibleCharacter(text))
	}
	if second := new(yaml.Node); !errors.Is(decoder.Decode(second), io.EOF) {
		return nil, errors.New("a --- line starts a second document; remove it")
	}
	zone, err := readZone(&written.TimeZone)
	if err != nil {
		return nil, err
	}
	collections, err := readCollections(&written.Collections, zone)
	if err != nil {
		return nil, err
	}
	logs, err := readLogs(&written.Logs, zone)
	if err != nil {
		return nil, err
	}
	config := &Config{Collections: collections, Logs: logs, Digest: fmt.Sprintf("%.6x", sha256.Sum256(text))}
	for _, node := range written.Synonyms {
		groups, err := synonyms(&node)
		if err != nil {
			return nil, err
		}
		config.Synonyms = append(config.Synonyms, groups...)
	}
	for _, node := range written.Words {
		word := fold.String(schema.Trim(node.Value))
		if length := utf8.RuneCountInString(word); length < 2 || length > maxWordChars || strings.TrimFunc(word, query.IsChinese) != "" {
			return nil, fmt.Errorf("line %d: %q is not a word of 2 to %d Chinese characters; Latin words need no dictionary", node.Line, node.Value, maxWordChars)
		}
		config.Words = append(config.Words, word)
	}
	return config, nil
}

// synonyms reads a list of terms that find each other, or a mapping of terms to those that they widen to.
func synonyms(node *yaml.Node) (groups []query.SynonymGroup, _ error) {
	if node.Kind != yaml.MappingNode {
		terms, err := synonymTerms(node.Content)
		if err == nil && (node.Kind != yaml.SequenceNode || len(terms) < 2) {
			err = fmt.Errorf("line %d: a group of synonyms is a list of two or more, such as [k8s, kubernetes], or one way, such as {java: [j2ee]}", node.Line)
		}
		return []query.SynonymGroup{{Terms: terms}}, err
	}
	for pair := range slices.Chunk(node.Content, 2) {
		members := pair
		if pair[1].Kind == yaml.SequenceNode && len(pair[1].Content) > 0 {
			members = append(pair[:1:1], pair[1].Content...)
		}
		terms, err := synonymTerms(members)
		if err != nil {
			return nil, err
		}
		groups = append(groups, query.SynonymGroup{Terms: terms, OneWay: true})
	}
	return groups, nil
}

func synonymTerms(members []*yaml.Node) (terms []string, _ error) {
	for _, member := range members {
		switch {
		case strings.ContainsAny(member.Value, "，、；"):
			return nil, fmt.Errorf("line %d: %q holds a full-width comma; part synonyms with a plain one", member.Line, member.Value)
		case len(query.Split(member.Value).Terms) == 0:
			return nil, fmt.Errorf("line %d: the synonym %q has no word", member.Line, member.Value)
		}
		terms = append(terms, member.Value)
	}
	return terms, nil
}

// reword puts the library's message on one line, without its Go types.
func reword(err error) error {
	message := strings.Join(strings.Fields(err.Error()), " ")
	message = regexp.MustCompile(`field (\S+) not found in type \S+`).ReplaceAllString(message, "unknown setting $1; the settings are collections, logs, synonyms, words and time_zone")
	return errors.New(strings.NewReplacer(
		"yaml: unmarshal errors: ", "", "yaml: ", "", "[]yaml.Node", "a list", "config.file", "settings such as synonyms: [[k8s, kubernetes]]",
		"invalid leading UTF-8 octet", "the file is not UTF-8; save it as UTF-8", "invalid trailing UTF-8 octet", "the file is not UTF-8; save it as UTF-8",
	).Replace(message))
}

// invisibleCharacter names what breaks YAML and does not show in an editor.
func invisibleCharacter(text []byte) string {
	at := regexp.MustCompile(`(?m)^ *[\t\x{a0}\x{3000}]|^[^#\n]*:[\x{a0}\x{3000}]`).FindIndex(text)
	if at == nil {
		return ""
	}
	return fmt.Sprintf("; line %d has a tab, or a no-break or full-width space, where YAML needs plain spaces", 1+bytes.Count(text[:at[0]], []byte("\n")))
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
