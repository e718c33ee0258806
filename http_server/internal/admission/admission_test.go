package admission

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAPacerAllowsABurstAndForgetsIt(t *testing.T) {
	p, now := Pacer{Gap: 10, Burst: 20, Most: 30}, time.Now()
	var pauses []time.Duration
	for range 8 {
		pauses = append(pauses, p.Pause(now))
	}
	require.Equal(t, []time.Duration{0, 0, 0, 10, 20, 30, 30, 30}, pauses)
	require.Zero(t, p.Pause(now.Add(40)))
}
