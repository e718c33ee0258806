package opensearch

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bole/common/schema"
)

func TestRangedValuesKeepTheirOrderAndDigits(t *testing.T) {
	huge, tiny := "1"+strings.Repeat("0", 380), "0."+strings.Repeat("0", 380)+"1"
	for kind, values := range map[schema.Type][]string{
		schema.Number: {
			"-" + huge + "0", "-" + huge, "-9007199254740993", "-9007199254740992", "-10", "-1.25", "-1.2", "-1", "-" + tiny, "0", tiny,
			"0.1", "0.10000000000000000001", "9.9", "10", "9007199254740992", "9007199254740992.5", "9007199254740993", huge, huge + "0",
		},
		schema.Time: {"0000-01-01T00:00:00.000000Z", "0000-01-01T00:00:00.000001Z", "1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00.000000Z", "9999-12-31T23:59:59.999998Z", "9999-12-31T23:59:59.999999Z"},
	} {
		field := &schema.Field{Type: kind}
		for i, value := range values {
			own := rangedOf(field, value)
			require.Equal(t, value, rangedValue(field, own.exact))
			for j, other := range values {
				require.Equal(t, cmp.Compare(i, j), strings.Compare(own.exact, rangedOf(field, other).exact), "%s and %s", value, other)
				require.True(t, i < j || own.near >= rangedOf(field, other).near)
			}
		}
	}
}

// A change here changes what an index holds, and needs the next Format.
func TestDocumentsOfFormat1(t *testing.T) {
	collection := schema.Users()
	collection.Fields = append(collection.Fields, schema.Field{Name: "pay", Type: schema.Number}, schema.Field{Name: "about", Type: schema.Text})
	record := schema.Record{Key: schema.Key{Number: 7}, Row: 3, Values: []string{"Vue3 js|3年", "", "本科", "重庆", "-1.5", "张 伟"}, Links: []schema.Link{9}}
	require.Equal(t, 1, Format)
	require.JSONEq(t, `{"key":7,"shard":[1],"stamp":[4286801303392066695],"row":[3],"links":[9],
		"record":"eyJ1aWQiOjcsImtleXdvcmRzIjpbIlZ1ZTMganMiLCIz5bm0Il0sImdlbmRlciI6IiIsImRlZ3JlZSI6IuacrOenkSIsImNpdHkiOiLph43luoYiLCJwYXkiOi0xLjUsImFib3V0Ijoi5bygIOS8nyJ9AwAAAAAAAAA=",
		"t0":["vue3 js\u0000\u0000;v u e 3;j s","3年\u0000\u0000;3;nian,ning"],
		"s0":["vue3 js\u0000\u0000Vue3 js"],
		"w0":["vue ~3 %20 js =vue3js ","3 ^年 年 "],
		"v2":["本科"],"t2":["本科\u0000\u0000;ben ke"],"w2":["本科 科 "],"o2":["000004"],
		"v3":["重庆"],"t3":["重庆\u0000\u0000;chong,tong,zhong qing"],"w3":["重庆 庆 "],"p3":["\u00ffchong\u0002\u00e9\u0087\u008d\u00ffqing\u0004\u00e5\u00ba\u0086"],
		"v4":["4007ffffffffffff-9988.4~"],"n4":[-1.5],
		"t5":["张 伟\u0000\u0000;zhang;wei"],"w5":["张 %20 ^伟 伟 "],"n5":[4]}`, string(newDocumentEncoder(newLayout(collection), 1).append(nil, record)))
}
