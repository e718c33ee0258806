package documents

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"bole/doc2db/internal/prune"
)

const (
	// refusedOrigin marks the ledger rows of a loss that was refused. Their links are the keys of the
	// documents that were gone, and their stamp is how many the source had then.
	refusedOrigin = "refused"
	// keysPerRow keeps the links within the limit of a text.
	keysPerRow = 40000
)

// guardedLoss returns the loss for the prune guard to check, and records a loss of over half in the ledger.
// A refused run stores its new documents, which would make the same loss look smaller to the next.
// So the recorded loss is returned instead of the current one, while it is still over half.
func (im *Importer) guardedLoss(ctx context.Context, source string, plan removal) (prune.Loss, error) {
	address := func(n int) string { return fmt.Sprintf("%s:%d:%v:%s", refusedOrigin, n, &im.opts.Part, source) }
	slices.Sort(plan.goneKeys)
	var earlier prune.Loss
	ledgerRows := 0
	for ; ; ledgerRows++ {
		noted, _, err := im.store.lookup(ctx, address(ledgerRows))
		if err != nil {
			return prune.Loss{}, err
		}
		if noted.origin != refusedOrigin {
			break
		}
		earlier.Stored, _ = strconv.Atoi(noted.stamp)
		for _, line := range noted.links {
			if key, err := strconv.ParseUint(line, 10, 64); err == nil && has(plan.goneKeys, key) {
				earlier.Gone++
			}
		}
	}
	if earlier.OverHalf() {
		return earlier, nil
	}
	for n := ledgerRows - 1; n >= 0; n-- {
		if _, err := im.store.remove(ctx, Key(address(n))); err != nil {
			return prune.Loss{}, err
		}
	}
	if !plan.OverHalf() || im.opts.Prune.Forced() {
		return plan.Loss, nil
	}
	for n, keys := range slices.Collect(slices.Chunk(plan.goneKeys, keysPerRow)) {
		noted := ledgerRow{address: address(n), origin: refusedOrigin, stamp: strconv.Itoa(plan.Stored)}
		for _, key := range keys {
			noted.links = append(noted.links, strconv.FormatUint(key, 10))
		}
		if err := im.store.note(ctx, noted); err != nil {
			return prune.Loss{}, err
		}
	}
	return plan.Loss, nil
}
