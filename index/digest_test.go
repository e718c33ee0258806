package index

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/config"
)

// A saved index is used only under the digest that it was built with, so these may
// change only together with the format, which makes an upgrade a rebuild anyway.
func TestDigestsOfReleasedSchemasStay(t *testing.T) {
	settings, err := config.Parse([]byte(`collections: {jobs: {fields: {a: {type: text, weight: 2}, b: {type: tags}, c: {type: number}, d: {type: time},
  e: {type: enum, order: [x, y], aliases: [[x, z]], suffix: s}}}}`))
	require.NoError(t, err)
	require.Equal(t, []string{"19155dc534f1", "5252a4b1df1a", "74234e98afe7"},
		[]string{digest(settings.Collections[0])[:12], digest(settings.Collections[1])[:12], digest(settings.Words)[:12]})
}
