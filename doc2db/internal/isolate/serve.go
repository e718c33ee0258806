package isolate

import (
	"encoding/gob"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"bole/doc2db/internal/extract"
)

const (
	// exitMemory is the exit code of a child that passed its limit. A panic gives 2.
	exitMemory = 3
	watchEvery = 10 * time.Millisecond
)

// Serve is the whole life of the child. It returns when its input ends, even in the
// middle of a file, so that no child outlives a parent that was killed.
func Serve(input io.Reader, output io.Writer) {
	requests := make(chan request, 1)
	defer close(requests)
	go answer(requests, gob.NewEncoder(output))
	for decoder := gob.NewDecoder(input); ; {
		var next request
		if decoder.Decode(&next) != nil {
			return
		}
		requests <- next
	}
}

func answer(requests <-chan request, output *gob.Encoder) {
	send := func(doc extract.Document, err error) {
		r := reply{Document: doc}
		if err != nil {
			r.Error = err.Error()
		}
		// A failure means that the parent is gone, which ends the input too.
		_ = output.Encode(r)
	}
	var reader extract.Reader
	for r := range requests {
		reader.Options = r.Limits.Options
		err := reader.Prepare(r.File)
		send(extract.Document{}, err)
		if err != nil {
			continue
		}
		done := make(chan struct{})
		go watchMemory(r.Limits.Memory, done)
		doc, err := reader.Read(r.File)
		close(done)
		send(doc, err)
	}
}

// watchMemory ends the process once its heap, which holds PDFium's memory too, passes the limit.
func watchMemory(limit int64, done <-chan struct{}) {
	debug.SetMemoryLimit(limit)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	over := func() bool {
		metrics.Read(heap)
		return heap[0].Value.Uint64() > uint64(limit)
	}
	for tick := time.Tick(watchEvery); ; {
		select {
		case <-done:
			return
		case <-tick:
		}
		if over() {
			// The garbage of earlier files does not count.
			runtime.GC()
			if over() {
				os.Exit(exitMemory)
			}
		}
	}
}
