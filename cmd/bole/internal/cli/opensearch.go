package cli

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"regexp"
	"strings"

	"bole/index/opensearch"
)

// openSearchVariable stands in for -opensearch, and keeps its password out of command lines.
const openSearchVariable = "BOLE_OPENSEARCH"

// addOpenSearch leaves the variable out of the flag's default, which -h would show.
func addOpenSearch(set *flag.FlagSet, o *opensearch.Options) {
	set.StringVar(&o.URLs, "opensearch", "", "`URLs` of an OpenSearch cluster that holds the collections' indexes, as https://user:pw@host:9200, parted by commas (default $"+openSearchVariable+", else none)")
	set.StringVar(&o.Prefix, "opensearch_prefix", opensearch.DefaultPrefix, "starts the name of every index and alias that Bole makes in OpenSearch")
	set.StringVar(&o.CAFile, "opensearch_ca", "", "PEM `file` of the authorities that sign OpenSearch's certificates (default: the system's)")
}

// dialOpenSearch sets f.network.OpenSearch, which the caller must close. It asks no server.
func (f *flags) dialOpenSearch() (err error) {
	o := f.openSearch
	o.URLs = cmp.Or(o.URLs, os.Getenv(openSearchVariable))
	if strings.Contains(o.Prefix+o.CAFile, "://") {
		return usageError{errors.New("-opensearch_prefix takes a name and -opensearch_ca a file; give the URL to -opensearch")}
	}
	if f.network.OpenSearch, err = opensearch.Dial(o); err != nil {
		return usageError{err}
	}
	return nil
}

// userInURL runs to the last @, since a password may hold any character.
var userInURL = regexp.MustCompile(`(?s)://.*@`)

// withoutPassword is for a message that quotes a misplaced argument.
func withoutPassword(message string) string { return userInURL.ReplaceAllString(message, "://…@") }
