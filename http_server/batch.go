package httpserver

import (
	"context"
	"encoding/json"
	"net/url"
	"sync"
	"unicode/utf8"

	"github.com/bytedance/sonic"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/errgroup"
)

const (
	maxSearches = 20
	// maxBatchSearchBody holds as many vacancies, or a few searches of the largest size.
	maxBatchSearchBody = 4 * maxSearchBody
	// batchWorkers is how many of a batch's searches run at once. Those of one page then all wait for a frozen peer together.
	batchWorkers = 8
)

// searchMany answers several searches, each with its own reply or error.
func (s *server) searchMany(c *gin.Context) error {
	searches, err := readBatch(c)
	if err != nil {
		return err
	}
	results, meter := make([]any, len(searches)), batchMeter{reserve: stateOf(c).reserveRecords, sizes: make([]int, len(searches))}
	var workers errgroup.Group
	workers.SetLimit(batchWorkers)
	// All share one deadline, so a batch holds its slot no longer than a search does.
	deadline, cancel := context.WithTimeout(c.Request.Context(), stateOf(c).traffic.SearchTimeout)
	defer cancel()
	for i, body := range searches {
		p := &params{values: url.Values{}}
		p.addJSON(body)
		p.refuseUnknown(append(searchParameters(), "collection")...)
		if p.text("collection") == "" {
			p.refuse("collection is missing; name one in each search")
		}
		target, err := s.collection(c, p.text("collection"))
		if p.err != nil {
			err = p.err
		}
		if err != nil {
			results[i] = gin.H{"error": classify(err)}
			continue
		}
		workers.Go(func() error {
			err := timedWithin(deadline, stateOf(c).traffic.SearchTimeout, func(ctx context.Context) (err error) {
				defer recoverInto(batchRoute, &err)
				reply, err := s.answer(ctx, nil, p, target, func(bytes int) error { return meter.set(i, bytes) })
				results[i] = json.RawMessage(reply)
				return err
			})
			if err != nil {
				_ = meter.set(i, 0)
				results[i] = gin.H{"error": classify(err)}
			}
			return nil
		})
	}
	_ = workers.Wait()
	return sendJSON(c, gin.H{"results": results})
}

func readBatch(c *gin.Context) ([]json.RawMessage, error) {
	p := urlParams(c)
	p.refuseUnknown()
	var batch map[string][]json.RawMessage
	if body := stateOf(c).body; !utf8.Valid(body) || sonic.ConfigStd.Unmarshal(body, &batch) != nil || len(batch) != 1 || batch["searches"] == nil {
		p.refuse(`the body is not a JSON object in UTF-8 with just searches; send one such as {"searches": [{"collection": "users", "q": "java"}]}`)
	}
	if len(batch["searches"]) > maxSearches {
		p.refuse("there are %d searches; the limit is %d, so send fewer at a time", len(batch["searches"]), maxSearches)
	}
	return batch["searches"], p.err
}

// batchMeter charges the records of all searches to one request.
type batchMeter struct {
	mu      sync.Mutex
	reserve func(bytes int) error
	sizes   []int
}

func (m *batchMeter) set(search, bytes int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sizes[search] = bytes
	total := 0
	for _, size := range m.sizes {
		total += size
	}
	return m.reserve(total)
}
