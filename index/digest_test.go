package index

import (
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/config"
)

// A saved index is used only under the digest that it was built with, so a change here makes an upgrade a rebuild.
func TestDigestsOfReleasedSchemasStay(t *testing.T) {
	const jobs = `{a: {type: text, weight: 2}, b: {type: tags}, c: {type: number, unit: k}, d: {type: time}, e: {type: enum, order: [x, y], aliases: [[x, z]], suffix: s}}`
	settings, err := config.Parse([]byte("collections: {jobs: {fields: " + jobs + "}}"))
	require.NoError(t, err)
	for i, id := range []string{"2ac9252f9edd", "5252a4b1df1a"} {
		g := newGeneration(settings.Collections[i])
		require.Equal(t, id, g.id)
		decoded, err := decodeGeneration(g.encode())
		require.NoError(t, err)
		require.Equal(t, id, decoded.id)
	}
}
