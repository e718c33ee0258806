package documents

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"bole/doc2db/internal/crawl"
	"bole/doc2db/internal/extract"
	"bole/doc2db/internal/isolate"
	"bole/doc2db/internal/prune"
)

// walk is the state of one site's crawl and import.
type walk struct {
	*Importer
	site   *crawl.Site
	reader *isolate.Reader
	// seen has the keys of the pages that keep their ledger rows, and gone those known to have no document.
	seen []uint64
	gone map[uint64]bool
	// aliases has those that stand for another address in this crawl.
	aliases map[string]bool
	// answered says that some page was served, and failed that some page's links are unknown.
	answered, failed bool
	entrance         entrance
}

// page is a link with what the tables hold for it.
type page struct {
	crawl.Link
	// id is the address that gives its key: its own, or its alias.
	id     string
	known  ledgerRow
	stored bool
}

func (p page) key() uint64 { return Key(p.id) }

// Site imports what can be reached from a site's start.
func (im *Importer) Site(ctx context.Context, site *crawl.Site) error {
	defer site.Close()
	before, err := im.storedKeys(ctx)
	if err != nil {
		return err
	}
	w := &walk{
		Importer: im, site: site, reader: &isolate.Reader{Limits: im.opts.Limits},
		gone: map[uint64]bool{}, aliases: map[string]bool{}, entrance: entrance{start: site.String(), landing: site.String()},
	}
	defer w.reader.Close()
	err = site.Crawl(ctx, func(link crawl.Link) error {
		defer im.out.Progress(site.Progress())
		return w.visit(ctx, link)
	})
	if err == nil && !w.answered && site.Limited() == "" {
		err = errors.New("it leads to no page")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", site, err)
	}
	if limited := site.Limited(); limited != "" {
		im.tell(nil, site.String(), "note", limited)
	}
	if !im.opts.Prune.Enabled() {
		return nil
	}
	return w.prune(ctx, before)
}

// lookup loads what is stored for a link. It uses the alias's key if the document is stored there and the alias is no page itself.
func (w *walk) lookup(ctx context.Context, link crawl.Link) (p page, err error) {
	p = page{Link: link, id: link.Address}
	p.known, p.stored, err = w.store.lookup(ctx, p.id)
	if err != nil || p.stored || link.Alias == "" || w.aliases[link.Alias] {
		return p, err
	}
	met, err := w.site.Met(ctx, link.Alias)
	if err != nil || met {
		return p, err
	}
	known, stored, err := w.store.lookup(ctx, link.Alias)
	if stored {
		w.aliases[link.Alias] = true
		p.id, p.known, p.stored = link.Alias, known, true
	}
	return p, err
}

func (w *walk) visit(ctx context.Context, link crawl.Link) error {
	// A run with -part follows the links of other parts' pages too, since they may lead to its own.
	if !w.opts.Part.has(Key(link.Address)) && !link.IsStart() && !mayLink(link.Address) || w.aliases[link.Address] {
		return nil
	}
	p, err := w.lookup(ctx, link)
	if err != nil {
		return err
	}
	if link.Address == w.entrance.start {
		w.entrance.earlierLinks = p.known.links
	}
	stamp := ""
	if w.trusted(p.known, p.stored) && (crawl.LinksHold(p.known.stamp) || !mayLink(link.Address)) {
		stamp = p.known.stamp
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
	case errors.Is(err, crawl.ErrForbidden), reply.Missing():
		w.ignore(p, err.Error())
		return nil
	case err != nil:
		w.failed = w.failed || reply.Failed() || reply.Status/100 != 4
		w.skip(link.Address, err.Error(), p.stored)
		return w.passThrough(ctx, p)
	case reply.Moved():
		return w.redirect(ctx, p, reply)
	}
	w.answered = true
	if unchanged {
		return w.unchanged(ctx, p, reply)
	}
	if reply.Media {
		w.ignore(p, "")
		return nil
	}
	return w.download(ctx, p, reply)
}

func mayLink(address string) bool {
	claimed := extract.ClaimedType(address, "")
	return strings.Contains(address, "?") || claimed == "" || claimed == extract.HTML
}

// passThrough keeps a page that cannot be fetched just now, and follows its stored links.
func (w *walk) passThrough(ctx context.Context, p page) error {
	w.seen = append(w.seen, p.key())
	return w.site.Follow(ctx, p.Link, p.known.links)
}

// ignore handles an address that should have no document.
func (w *walk) ignore(p page, cause string) {
	if p.stored {
		w.gone[p.key()] = true
	}
	if !w.opts.Part.has(p.key()) {
		return
	}
	verdict := ""
	if cause != "" {
		verdict = "ignored"
	}
	w.tell(&w.counts.Ignored, p.Address, verdict, cause)
}

func (w *walk) redirect(ctx context.Context, p page, reply crawl.Reply) error {
	to, refusal := w.site.Target(p.Link, reply)
	if refusal != nil && p.IsStart() {
		return refusal
	}
	if refusal == nil {
		w.entrance.redirect(p.Address, to.Address)
		if err := w.site.Redirect(ctx, to); err != nil {
			return err
		}
	}
	// This is how a site shows a notice of maintenance or a login form in a page's place.
	away := reply.Temporary() || errors.Is(refusal, crawl.ErrLoop)
	switch {
	case away && (p.stored || len(p.known.links) > 0) && !w.opts.Prune.Forced():
		if p.stored && w.opts.Part.has(p.key()) {
			w.tell(nil, p.Address, "note", "it redirects for the time being, so its earlier text stays searchable; "+prune.ForceFlag+" removes it")
		}
		return w.passThrough(ctx, p)
	case refusal != nil:
		w.ignore(p, refusal.Error())
	case p.stored:
		w.gone[p.key()] = true
	}
	return nil
}

const notIndexed = "it asks not to be indexed"

func (w *walk) unchanged(ctx context.Context, p page, reply crawl.Reply) error {
	// A header can change while the page does not.
	asks := reply.Directives(nil)
	if asks.NoIndex {
		w.ignore(p, notIndexed)
	} else if w.opts.Part.has(p.key()) {
		w.seen = append(w.seen, p.key())
		w.repeat(p.known, p.stored)
		if p.known.origin != w.site.String() {
			p.known.origin = w.site.String()
			if err := w.store.note(ctx, p.known); err != nil {
				return err
			}
		}
	}
	if asks.NoFollow {
		return nil
	}
	w.entrance.arrive(p.Address, p.known.links)
	return w.site.Follow(ctx, p.Link, p.known.links)
}

func (w *walk) download(ctx context.Context, p page, reply crawl.Reply) error {
	r := reading{ledgerRow: ledgerRow{address: p.id, origin: w.site.String(), stamp: reply.Stamp()}, shown: p.Address, stored: p.stored}
	r.modified, _ = http.ParseTime(reply.Header.Get("Last-Modified"))
	file := extract.File{Name: reply.FileName(p.Address), ContentType: reply.Header.Get("Content-Type"), Data: reply.Body}
	err := w.read(ctx, w.reader, &r, file)
	if err != nil {
		return err
	}
	html := r.document.Page
	asks := reply.Directives(html.Meta)
	textless := r.fault == extract.ErrNoText.Error()
	if r.fault != "" && !textless {
		r.links = p.known.links
	} else if !asks.NoFollow {
		r.links = w.site.Within(p.Link, html.Base, html.Charset, html.Links)
	}
	if html.Refresh != "" && len(r.links) == 1 {
		// The ledger cannot say that the link is a redirect, so the page is downloaded each time.
		r.stamp = ""
		w.entrance.redirect(p.Address, crawl.LinkOf(r.links[0]).Address)
	}
	w.entrance.arrive(p.Address, r.links)
	switch {
	case asks.NoIndex:
		err = w.keepLinks(ctx, p, r.links, notIndexed)
	case textless && len(r.links) > 0:
		err = w.keepLinks(ctx, p, r.links, "it has links and no text")
	case w.opts.Part.has(p.key()):
		w.seen = append(w.seen, p.key())
		err = w.keep(ctx, r)
	}
	if err != nil {
		return err
	}
	return w.site.Follow(ctx, p.Link, r.links)
}

// keepLinks ignores a page but notes its links, for a crawl that has to pass through it.
func (w *walk) keepLinks(ctx context.Context, p page, links []string, cause string) error {
	w.ignore(p, cause)
	if p.stored || len(links) == 0 || !w.opts.Part.has(p.key()) {
		return nil
	}
	w.seen = append(w.seen, p.key())
	return w.store.note(ctx, ledgerRow{address: p.id, origin: w.site.String(), links: links})
}
