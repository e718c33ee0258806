package documents

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"bole/doc2db/internal/crawl"
	"bole/doc2db/internal/extract"
	"bole/doc2db/internal/isolate"
)

var (
	noIndex  = regexp.MustCompile(`(?i)\b(noindex|none)\b`)
	noFollow = regexp.MustCompile(`(?i)\b(nofollow|none)\b`)
)

// walk is the import of one site.
type walk struct {
	*Importer
	site   *crawl.Site
	reader *isolate.Reader
	// seen has the keys of the pages that keep their documents, and gone the addresses known to have none.
	seen []uint64
	gone map[string]bool
	// answered says that some page was served, and failed that some page's links are unknown.
	answered, failed bool
}

// Site imports what can be reached from a site's start.
func (im *Importer) Site(ctx context.Context, site *crawl.Site) error {
	w := &walk{Importer: im, site: site, reader: &isolate.Reader{Limits: im.opts.Limits}, gone: map[string]bool{}}
	defer w.reader.Close()
	err := site.Crawl(ctx, func(link crawl.Link) error {
		defer im.out.Progress(site.Progress())
		return w.visit(ctx, link)
	})
	limited := ""
	if err == nil {
		if limited = site.Limited(); !w.answered && limited == "" {
			err = errors.New("it leads to no page")
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", site, err)
	}
	if limited != "" {
		im.tell(nil, site.String(), "note", limited)
	}
	if im.opts.Prune && w.failed {
		im.tell(nil, site.String(), "note", notPruned)
	}
	if !im.opts.Prune || w.failed {
		return nil
	}
	// Past a limit, a page that was not reached may well be there.
	return im.prune(ctx, site.String(), w.seen, func(address string) bool { return limited == "" || w.gone[address] })
}

func (w *walk) visit(ctx context.Context, link crawl.Link) error {
	// A part passes through the pages of the others, since its own may lie behind them.
	own := w.opts.Part.has(Key(link.Address))
	if !own && !link.IsStart() && !mayLink(link.Address) {
		return nil
	}
	known, stored, err := w.store.recall(ctx, link.Address)
	if err != nil {
		return err
	}
	stamp := ""
	if w.trusted(known, stored) {
		stamp = known.stamp
	}
	reply, err := w.site.Fetch(ctx, link, stamp)
	unchanged := reply.Status == http.StatusNotModified && stamp != ""
	if err == nil && reply.Status != http.StatusOK && !unchanged && !reply.Moved() {
		err = errors.New(reply.StatusText())
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && link.IsStart():
		return err
	case errors.Is(err, crawl.ErrForbidden), reply.Status == http.StatusNotFound, reply.Status == http.StatusGone:
		w.ignore(link, stored, err.Error())
		return nil
	case err != nil:
		w.failed = w.failed || reply.Failed() || reply.Status/100 != 4
		w.seen = append(w.seen, Key(link.Address))
		w.skip(link.Address, err.Error(), stored)
		return w.site.Follow(ctx, link, known.links)
	case reply.Moved():
		return w.redirect(ctx, link, reply, stored)
	}
	w.answered = true
	if unchanged {
		return w.unchanged(ctx, link, known, stored)
	}
	if reply.Media {
		w.ignore(link, stored, "")
		return nil
	}
	return w.page(ctx, link, reply, known, stored)
}

func mayLink(address string) bool {
	claimed := extract.ClaimedType(address, "")
	return strings.Contains(address, "?") || claimed == "" || claimed == extract.HTML
}

// ignore is for an address that should have no document.
func (w *walk) ignore(link crawl.Link, stored bool, cause string) {
	if stored {
		w.gone[link.Address] = true
	}
	if !w.opts.Part.has(Key(link.Address)) {
		return
	}
	verdict := ""
	if cause != "" {
		verdict = "ignored"
	}
	w.tell(&w.counts.Ignored, link.Address, verdict, cause)
}

func (w *walk) redirect(ctx context.Context, link crawl.Link, reply crawl.Reply, stored bool) error {
	refusal, err := w.site.Redirect(ctx, link, reply)
	switch {
	case refusal != nil && link.IsStart():
		return refusal
	case refusal != nil:
		w.ignore(link, stored, refusal.Error())
	case stored:
		w.gone[link.Address] = true
	}
	return err
}

func (w *walk) unchanged(ctx context.Context, link crawl.Link, known memo, stored bool) error {
	if key := Key(link.Address); w.opts.Part.has(key) {
		w.seen = append(w.seen, key)
		w.repeat(known, stored)
		if known.origin != w.site.String() {
			known.origin = w.site.String()
			if err := w.store.note(ctx, known); err != nil {
				return err
			}
		}
	}
	return w.site.Follow(ctx, link, known.links)
}

func (w *walk) page(ctx context.Context, link crawl.Link, reply crawl.Reply, known memo, stored bool) error {
	r := reading{memo: memo{address: link.Address, origin: w.site.String(), stamp: reply.Stamp()}, stored: stored}
	r.modified, _ = http.ParseTime(reply.Header.Get("Last-Modified"))
	file := extract.File{Name: reply.FileName(link.Address), ContentType: reply.Header.Get("Content-Type"), Data: reply.Body}
	if err := w.read(ctx, w.reader, &r, file); err != nil {
		return err
	}
	page := r.document.Page
	robots := page.Robots + strings.Join(reply.Header.Values("X-Robots-Tag"), ",")
	textless := r.fault == extract.ErrNoText.Error()
	if r.fault != "" && !textless {
		r.links = known.links
	} else if !noFollow.MatchString(robots) {
		r.links = w.site.Within(link, page.Base, page.Links)
	}
	switch key := Key(link.Address); {
	case noIndex.MatchString(robots):
		w.ignore(link, stored, "it asks not to be indexed")
	case textless && len(r.links) > 0:
		w.ignore(link, stored, "it has links and no text")
	case w.opts.Part.has(key):
		w.seen = append(w.seen, key)
		if err := w.keep(ctx, r); err != nil {
			return err
		}
	}
	return w.site.Follow(ctx, link, r.links)
}
