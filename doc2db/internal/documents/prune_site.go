package documents

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bole/doc2db/internal/crawl"
)

// entrance describes where the start URL led. It tells a changed site from a maintenance or login page shown in its place.
type entrance struct {
	// landing is the end of the start's redirects, or the start.
	start, landing string
	// earlierLinks are the start's in the ledger.
	earlierLinks []string
	// leadsOn says that the landing links to another page, and familiar that the start used to link there too.
	leadsOn, familiar bool
}

func (e *entrance) redirect(from, to string) {
	if from == e.landing {
		e.landing = to
	}
}

func (e *entrance) arrive(address string, links []string) {
	if address != e.landing {
		return
	}
	others := map[string]bool{}
	for _, line := range links {
		if to := crawl.LinkOf(line).Address; to != e.start && to != e.landing {
			others[to] = true
		}
	}
	e.leadsOn = len(others) > 0
	e.familiar = slices.ContainsFunc(e.earlierLinks, func(line string) bool { return others[crawl.LinkOf(line).Address] })
}

func (w *walk) prune(ctx context.Context, before []uint64) error {
	if w.failed {
		w.refuse(w.site.String(), errPartial)
		return nil
	}
	slices.Sort(w.seen)
	e, origin, complete := w.entrance, w.site.String(), w.site.Limited() == ""
	// elsewhere says that the site had a document on another page than the landing.
	elsewhere := false
	plan, err := w.plan(ctx, before, func(key uint64, m ledgerRow) (ours, gone bool) {
		ours = m.origin == origin
		elsewhere = elsewhere || ours && m.address != e.landing && has(before, key)
		// Past a limit, a page that was not reached may well be there.
		return ours, !has(w.seen, key) && (complete || w.gone[key])
	})
	if err != nil {
		return err
	}
	diverted := e.landing != e.start
	// A start page that lost all its links may be a maintenance notice, so it does not count as surviving. This matters for a site of two pages.
	start := Key(e.start)
	replaced := !diverted && !e.familiar && has(before, start) && has(w.seen, start) && 2*plan.Gone == plan.Stored
	if replaced {
		plan.Stored--
	}
	loss, err := w.guardedLoss(ctx, origin, plan)
	if err != nil {
		return err
	}
	refusal := w.opts.Prune.Check(loss, "documents")
	if replaced && refusal != nil {
		refusal = fmt.Errorf("its start has none of its earlier links, as when a site is down for maintenance; not counting the start, %w", refusal)
	}
	if diverted && !e.leadsOn && mayLink(e.landing) && elsewhere {
		refusal = fmt.Errorf("it redirects to %s, which leads to no other page, as when a site is down for maintenance", e.landing)
	}
	if refusal != nil {
		w.refuse(origin, refusal)
		return nil
	}
	if diverted && (plan.OverHalf() || len(e.earlierLinks) > 0 && !e.familiar) {
		return w.removeConfirmed(ctx, plan.lost)
	}
	return w.remove(ctx, plan.lost)
}

// removeConfirmed removes only pages known to be gone. The landing may be a notice, so a missing link proves nothing.
func (w *walk) removeConfirmed(ctx context.Context, lost []lostRow) error {
	isStart := func(m lostRow) bool { return m.address == w.entrance.start }
	gone := slices.DeleteFunc(slices.Clone(lost), func(m lostRow) bool { return !isStart(m) && !w.confirmGone(ctx, m) })
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if len(gone) < len(lost) {
		gone = slices.DeleteFunc(gone, isStart)
		w.tell(nil, w.site.String(), "note", fmt.Sprintf("it redirects to %s; %d pages that cannot be reached from there stay, since the site does not say that they are gone",
			w.entrance.landing, len(lost)-len(gone)))
	}
	return w.remove(ctx, gone)
}

func (w *walk) confirmGone(ctx context.Context, m lostRow) bool {
	link := crawl.Link{Address: m.address}
	reply, err := w.site.Fetch(ctx, link, "")
	if err != nil {
		return errors.Is(err, crawl.ErrForbidden)
	}
	if reply.Moved() {
		to, refusal := w.site.Target(link, reply)
		return refusal == nil && to.Address != w.entrance.landing && to.Address != w.entrance.start
	}
	return reply.Missing() || w.gone[m.key]
}
