package blob

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"

	"bole/common/bucket"
)

const (
	// tries is how often a request is sent. More would outlast a search.
	tries = 2
	// A read gets readTimeout and a write writeTimeout, and each a second more for every slowRate bytes.
	readTimeout, writeTimeout = 4 * time.Second, time.Minute
	slowRate                  = 512 << 10
)

type objects struct {
	client atomic.Pointer[bucket.Client]
	// addressed says that the client's way to name the bucket has worked.
	addressed atomic.Bool
	prefix    string
	breaker   breaker
}

func newBucket(address, endpoint string) (*objects, error) {
	client, err := bucket.New(address, endpoint, tries)
	if err != nil {
		return nil, err
	}
	client.Transport.MaxIdleConnsPerHost = maxReads
	o := &objects{prefix: strings.TrimLeft(strings.TrimRight(client.Prefix, "/")+"/", "/")}
	o.client.Store(client)
	return o, nil
}

func (o *objects) String() string { return bucket.Scheme + o.client.Load().Name + "/" + o.prefix }

func (o *objects) Gap() int64 { return 512 << 10 }

func (o *objects) Sweep() {}

func (o *objects) LockFile(name string) (string, error) {
	sum := sha256.Sum256([]byte(o.String() + name))
	return filepath.Join(os.TempDir(), fmt.Sprintf("bole-logs-%d-%x.lock", os.Getuid(), sum[:8])), nil
}

// do runs one request under the breaker.
func (o *objects) do(ctx context.Context, name string, limit time.Duration, request func(context.Context, *bucket.Client) error) error {
	if err := o.breaker.admit(); err != nil {
		return err
	}
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	client := o.client.Load()
	err := request(timed, client)
	if !o.addressed.Load() && !isAbsent(err) {
		if other := client.VirtualHost(err); other != nil {
			if again := request(timed, other); again == nil || isAbsent(again) {
				o.client.Store(other)
				err = again
			}
		}
	}
	answer, answered := errors.AsType[minio.ErrorResponse](err)
	switch {
	case err == nil || isAbsent(err):
		o.addressed.Store(true)
		o.breaker.note(nil)
		if err != nil {
			return &fs.PathError{Op: "read", Path: o.String() + name, Err: fs.ErrNotExist}
		}
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case timed.Err() != nil:
		err = fmt.Errorf("%s gives no answer in %v", client.EndpointURL().Host, limit.Round(time.Second))
	default:
		err = client.Explain(err)
	}
	// A refusal of one object says nothing of the store.
	if !answered || answer.StatusCode >= http.StatusInternalServerError {
		o.breaker.note(err)
	}
	return err
}

func isAbsent(err error) bool {
	answer, _ := errors.AsType[minio.ErrorResponse](err)
	return answer.Code == minio.NoSuchKey
}

func (o *objects) List(ctx context.Context, folder string) (items []Item, _ error) {
	prefix := o.prefix + strings.TrimLeft(folder+"/", "/")
	err := o.do(ctx, folder, readTimeout, func(ctx context.Context, client *bucket.Client) error {
		items = nil
		for object := range client.ListObjectsIter(ctx, client.Name, minio.ListObjectsOptions{Prefix: prefix}) {
			if object.Err != nil {
				return object.Err
			}
			if name, isFolder := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/"); name != "" {
				items = append(items, Item{name, object.Size, isFolder})
			}
		}
		// The client ends a listing without an error when it is cancelled.
		return ctx.Err()
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Name, b.Name) })
	return items, err
}

// Open times only the wait for the body to begin.
func (o *objects) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	reading, cancel := context.WithCancel(ctx)
	file := &body{cancel: cancel}
	err := o.do(ctx, name, readTimeout, func(timed context.Context, client *bucket.Client) (err error) {
		defer context.AfterFunc(timed, cancel)()
		file.ReadCloser, _, _, err = minio.Core{Client: client.Client}.GetObject(reading, client.Name, o.prefix+name, minio.GetObjectOptions{})
		return err
	})
	if err != nil {
		cancel()
		return nil, err
	}
	return file, nil
}

type body struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b *body) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

func (o *objects) ReadAt(ctx context.Context, name string, buffer []byte, offset int64) error {
	if len(buffer) == 0 {
		return nil
	}
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+int64(len(buffer))-1); err != nil {
		return err
	}
	short := false
	err := o.do(ctx, name, readTimeout+time.Duration(len(buffer)/slowRate)*time.Second, func(ctx context.Context, client *bucket.Client) error {
		content, info, _, err := minio.Core{Client: client.Client}.GetObject(ctx, client.Name, o.prefix+name, options)
		if err != nil {
			return err
		}
		defer content.Close()
		short = info.Size >= 0 && info.Size != int64(len(buffer))
		if !short {
			_, err = io.ReadFull(content, buffer)
		}
		return err
	})
	if short {
		return io.EOF
	}
	return err
}

func (o *objects) Put(ctx context.Context, name string, content *io.SectionReader) error {
	return o.do(ctx, name, writeTimeout+time.Duration(content.Size()/slowRate)*time.Second, func(ctx context.Context, client *bucket.Client) error {
		// Not every store knows a body in signed chunks, and all check an MD5.
		options := minio.PutObjectOptions{SendContentMd5: true, DisableContentSha256: true, PartSize: 64 << 20}
		_, err := client.PutObject(ctx, client.Name, o.prefix+name, io.NewSectionReader(content, 0, content.Size()), content.Size(), options)
		return err
	})
}

func (o *objects) Delete(ctx context.Context, name string) error {
	err := o.do(ctx, name, writeTimeout, func(ctx context.Context, client *bucket.Client) error {
		return client.RemoveObject(ctx, client.Name, o.prefix+name, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
