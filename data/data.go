// Package data holds the sample files that programs carry with them.
package data

import _ "embed"

// Starter is the text of bole.yaml. What follows its first blank line also goes into the configs of bole init.
//
//go:embed bole.yaml
var Starter string
