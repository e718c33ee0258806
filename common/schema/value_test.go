package schema

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
)

func checkParse(t *testing.T, f Field, shown, refused map[string]string) {
	for text, want := range shown {
		value, err := f.Parse(text)
		require.NoError(t, err, text)
		require.Equal(t, want, f.Format(value), text)
		for _, form := range []string{value, want} {
			again, err := f.Parse(form)
			require.NoError(t, err, form)
			require.Equal(t, value, again)
		}
	}
	for text, want := range refused {
		_, err := f.Parse(text)
		require.ErrorContains(t, err, want, text)
	}
}

func TestNumbers(t *testing.T) {
	checkParse(t, Field{Name: "pay", Type: Number}, map[string]string{
		" ": "", "1,200": "1200", "+035.50": "35.5", "-0.0": "0", "１２．５": "12.5", "1.5E+3": "1500", ".5": "0.5", "−7": "-7",
		"18446744073709551615": "18446744073709551615", "-￥1,200.50": "-1200.5", "1\u00a0200 €": "1200", "3.5%": "0.035",
	}, map[string]string{"1,20": "ambiguous", "1.200,5": "ambiguous", "15k": "not a number", "NaN": "not a number", "1e999": "400 digits"})
}

func TestNumbersCompareByValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() decimal.Decimal { return decimal.New(random.Int64N(400)-200, random.Int32N(7)-4) }
	for range 5000 {
		a, b := draw(), draw()
		require.Equal(t, a.Cmp(b), max(-1, min(1, compareNumbers(a.String(), b.String()))), "%v and %v", a, b)
	}
}

func TestTimes(t *testing.T) {
	zone, err := time.LoadLocation("Asia/Shanghai")
	require.NoError(t, err)
	const day, moment = "2026-03-01T00:00:00+08:00", "2026-03-01T21:30:00+08:00"
	checkParse(t, Field{Name: "posted", Type: Time, Zone: Zone{zone}}, map[string]string{
		"2026/3/1": day, "2026年3月1日": day, "2026.03.01": day, "20260301": day, "２０２６年３月": day,
		"2026-03-01 21:30": moment, "2026年3月1日 下午9点30分": moment, "2026/3/1 9:30:00 PM": moment, "2026-03-01T13:30:00Z": moment,
		"2026-03-01 10:00:00-03:30": moment, "2026-03-01 21:30:00.250": "2026-03-01T21:30:00.25+08:00",
		"2026年3月1日 星期日": day, "1-Mar-2026": day, "Sunday, March 1, 2026 9:30 PM": moment,
		"1000-01-01": "0999-12-31T15:54:17Z", "9999-12-31 23:59:59": "9999-12-31T23:59:59+08:00",
	}, map[string]string{"3/1/2026": "ambiguous", "46082": "ambiguous", "2026-02-30": "calendar", "2026-03-01 25:00": "clock", "昨天": "not a time"})
}
