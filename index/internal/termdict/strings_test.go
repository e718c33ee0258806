package termdict

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStringsWhoseHashesCollideKeepTheirNumbers(t *testing.T) {
	// Among so many, some thirty pairs share a hash of 32 bits.
	const count = 500_000
	d := newHashTable(0)
	for i := range count {
		d.add(fmt.Sprint(i))
	}
	order := make([]int32, count)
	for i := range order {
		order[i] = int32(count - 1 - i)
	}
	d.reorder(order)
	for i := range count {
		if number, found := d.find(fmt.Sprint(i)); !found || int(number) != count-1-i {
			require.Failf(t, "a string has lost its number", "%d has %d", i, number)
		}
	}
	_, found := d.find("other")
	require.False(t, found)
}
