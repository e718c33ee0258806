// Package data holds the sample files that programs carry with them.
package data

import _ "embed"

// Starter is the text of bole.yaml.
//
//go:embed bole.yaml
var Starter string
