package logcorpus

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	firstUser = 30_000_000
	users     = 2_000_000
)

// request is one visit to the site, which leaves lines in every stream. next makes it another.
type request struct {
	*vocabulary
	random *rand.Rand

	at         time.Time
	number     int64
	trace      [8]byte
	user       int
	role, city string
}

func newRequest(random *rand.Rand) *request {
	return &request{vocabulary: newVocabulary(), random: random}
}

func (r *request) next(at time.Time, number int64) {
	r.at, r.number = at, number
	binary.BigEndian.PutUint64(r.trace[:], r.random.Uint64())
	// The cube makes a few users busy and most of them rare.
	x := r.random.Float64()
	r.user = firstUser + int(x*x*x*users)
	r.role, r.city = r.pick(r.roles), r.pick(r.cities)
}

func (r *request) pick(choices []string) string { return choices[r.random.IntN(len(choices))] }

func (r *request) appendApp(text []byte) []byte {
	for range 2 {
		m := r.messages[r.random.IntN(len(r.messages))]
		text = r.at.AppendFormat(text, "2006-01-02 15:04:05.000 ")
		text = append(text, m.level...)
		text = r.expand(text, " [undertow-task-pool-{thread}] [{trace}] ")
		text = append(r.expand(text, m.text), '\n')
		if m.level == "ERROR" {
			text = append(append(text, r.pick(r.exceptions)...), stack...)
		}
	}
	return text
}

func (r *request) appendAccess(text []byte) []byte {
	text = r.at.AppendFormat(r.expand(text, "{ip} - - "), "[02/Jan/2006:15:04:05 -0700]")
	return r.expand(text, ` "GET {path}{page} HTTP/1.1" {status} {bytes} "-" "{agent}" {trace}`+"\n")
}

func (r *request) appendEvent(text []byte) []byte {
	text = r.at.AppendFormat(append(text, `{"time": "`...), "2006-01-02T15:04:05.000Z07:00")
	return r.expand(text, `", "level": "info", "action": "{action}", "uid": {user}, "city": "{city}", "trace_id": "{trace}"}`+"\n")
}

// expand appends a template with a value for each {name}.
func (r *request) expand(text []byte, template string) []byte {
	for {
		literal, rest, found := strings.Cut(template, "{")
		text = append(text, literal...)
		if !found {
			return text
		}
		var name string
		name, template, _ = strings.Cut(rest, "}")
		text = r.appendValue(text, name)
	}
}

func (r *request) appendValue(text []byte, name string) []byte {
	below := func(limit int64) []byte { return strconv.AppendInt(text, r.random.Int64N(limit), 10) }
	switch name {
	case "trace":
		return hex.AppendEncode(text, r.trace[:])
	case "user":
		return strconv.AppendInt(text, int64(r.user), 10)
	case "ip":
		// A user keeps one address, in the range that is reserved for benchmarks.
		text = strconv.AppendInt(append(text, "198.19."...), int64(r.user*11%256), 10)
		return strconv.AppendInt(append(text, '.'), int64(1+r.user*37%251), 10)
	case "order":
		return fmt.Appendf(r.at.AppendFormat(text, "JD20060102"), "%08d", r.number)
	case "role":
		return append(text, r.role...)
	case "city":
		return append(text, r.city...)
	case "agent":
		return append(text, r.agents[r.user%len(r.agents)]...)
	case "path":
		return append(text, r.pick(r.paths)...)
	case "status":
		return append(text, r.pick(r.statuses)...)
	case "action":
		return append(text, r.pick(r.actions)...)
	case "thread":
		return below(40)
	case "count":
		return below(500)
	case "ms":
		return below(900)
	case "bytes":
		return below(20_000)
	case "page":
		return below(90_000)
	}
	panic("a template has the unknown name " + name)
}
