package forward

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const prose = `负责公司核心业务系统的设计与开发，熟悉 Java、MySQL 和分布式架构；带领五人团队完成“订单中心”的重构。`

func TestChineseTakesLittleOverHalf(t *testing.T) {
	value := []byte(strings.Repeat(prose, 10))
	require.Less(t, len(newCodec().append(nil, value)), len(value)*62/100)
}

func FuzzCodecKeepsEveryByte(f *testing.F) {
	var every strings.Builder
	for r := range rune(0x11000) {
		every.WriteRune(r)
	}
	for _, seed := range []string{"", "\x00\x1f\x7f\x80\xff", "\xe4\xb8", "\xe0\x80\x80", "é🚀한", frequent, every.String()} {
		f.Add([]byte(seed))
	}
	c := newCodec()
	f.Fuzz(func(t *testing.T, text []byte) {
		// Enough Chinese before it makes any text worth packing.
		for _, value := range []string{string(text), strings.Repeat(prose, 3+len(text)/30) + string(text)} {
			stored := c.append([]byte("x"), []byte(value))[1:]
			require.LessOrEqual(t, len(stored), 1+len(value))
			decoded, err := c.decode(stored)
			require.NoError(t, err)
			require.Equal(t, value, string(decoded))
		}
	})
}
