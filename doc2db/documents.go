package doc2db

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"strings"
	"time"

	"bole/common/bucket"
	"bole/common/schema"
	"bole/common/table"
	"bole/doc2db/internal/crawl"
	"bole/doc2db/internal/documents"
	"bole/doc2db/internal/listing"
	"bole/doc2db/internal/read"
)

// unpackedRatio is how many times -max_mb an Office file may unpack to.
const unpackedRatio = 5

// documentOptions are the flags that only the collection of documents takes.
type documentOptions struct {
	documents.Options
	crawl           crawl.Options
	maxMB, memoryMB int
	endpoint        string
	followLinks     bool
	// given names one of them that is on the command line.
	given string
}

func (o *documentOptions) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.BoolVar(&o.Reread, "reread", false, "documents: read even those that have not changed")
	flags.BoolVar(&o.followLinks, "follow_links", false, "documents: read links to files outside the folder")
	flags.Var(&o.Part, "part", "documents: take one `share` of the source, such as 2/4")
	flags.IntVar(&o.Workers, "workers", 0, "documents: `number` of files read at once (default one for each core, up to 8)")
	flags.IntVar(&o.maxMB, "max_mb", 50, "documents: largest file, in `MB`; it may unpack to five times that")
	flags.IntVar(&o.memoryMB, "memory_mb", 1024, "documents: memory for reading one file, in `MB`")
	flags.DurationVar(&o.Limits.Time, "timeout", time.Minute, "documents: `time` for fetching one file, and again for reading it")
	flags.StringVar(&o.endpoint, "s3_endpoint", "", "documents: `address` of the bucket's store (default $AWS_ENDPOINT_URL, else Amazon's)")
	flags.IntVar(&o.crawl.Depth, "depth", 10, "documents: most `links` from a site's start")
	flags.IntVar(&o.crawl.Pages, "pages", 10000, "documents: most `addresses` visited on a site")
	flags.DurationVar(&o.crawl.Delay, "delay", 500*time.Millisecond, "documents: `pause` between requests to a site")
	return flags
}

// settle checks the flags and derives the limits.
func (o *documentOptions) settle(encoding string) error {
	for _, f := range []struct {
		name             string
		value, low, high int
	}{
		{"workers", o.Workers, 0, 256}, {"max_mb", o.maxMB, 1, 1000}, {"memory_mb", o.memoryMB, 64, 1 << 20},
		{"depth", o.crawl.Depth, 0, 1e9}, {"pages", o.crawl.Pages, 1, 1e9},
	} {
		if f.value < f.low || f.value > f.high {
			return fmt.Errorf("-%s is %d, and must be from %d to %d", f.name, f.value, f.low, f.high)
		}
	}
	if o.Limits.Time <= 0 || o.crawl.Delay < 0 {
		return errors.New("-timeout must be more than zero, and -delay zero or more")
	}
	if o.Workers == 0 {
		o.Workers = min(runtime.GOMAXPROCS(0), 8)
	}
	o.MaxBytes = int64(o.maxMB) << 20
	o.Limits.Encoding, o.Limits.MaxUnpacked, o.Limits.Memory = encoding, unpackedRatio*o.MaxBytes, int64(o.memoryMB)<<20
	o.crawl.MaxBytes, o.crawl.Timeout = o.MaxBytes, o.Limits.Time
	_, err := read.NamedEncoding(encoding)
	return err
}

type documentSource func(context.Context, *documents.Importer) error

// source checks a name on the command line without connecting to anything.
func (o *documentOptions) source(name string) (documentSource, error) {
	var files listing.Source
	var err error
	switch scheme, _, isAddress := strings.Cut(name, "://"); {
	case crawl.IsAddress(name):
		site, err := crawl.New(name, o.crawl)
		if err != nil {
			return nil, usageError{err}
		}
		return func(ctx context.Context, im *documents.Importer) error { return im.Site(ctx, site) }, nil
	case strings.EqualFold(scheme+"://", bucket.Scheme) && isAddress:
		files, err = listing.NewBucket(name, o.endpoint)
		if err != nil {
			err = usageError{err}
		}
	case name == stdinName, isAddress && !strings.HasPrefix(name, "-"):
		err = usageError{errors.New("a source of documents is a folder, a file, s3://BUCKET/PREFIX or an http(s):// address")}
	default:
		var folder *listing.Folder
		folder, err = listing.NewFolder(name)
		if err == nil {
			folder.FollowLinks, files = o.followLinks, folder
		} else if strings.HasPrefix(name, "-") {
			err = lateFlag(name)
		}
	}
	return func(ctx context.Context, im *documents.Importer) error { return im.Files(ctx, name, files) }, err
}

func (o *options) importDocuments(ctx context.Context, coll *schema.Collection, out *report) (err error) {
	if err := o.documents.settle(o.encoding); err != nil {
		return usageError{err}
	}
	sources := make([]documentSource, len(o.files))
	for i, name := range o.files {
		sources[i], err = o.documents.source(name)
		if err != nil {
			return err
		}
	}
	db, err := table.Open(table.ResolveDSN(o.dsn, o.dataDir), true)
	if err != nil {
		return usageError{err}
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	im, err := documents.New(ctx, db, coll, o.documents.Options, &documentReport{report: out})
	if err != nil {
		return err
	}
	out.target = fmt.Sprintf("table %s of %s", coll.Table, db)
	defer func() { out.documents = new(im.Counts()) }()
	for _, source := range sources {
		if err := source(ctx, im); err != nil {
			return err
		}
	}
	return nil
}
