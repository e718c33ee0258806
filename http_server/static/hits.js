// The list of results.

/** @import { Answer } from './answer.js' */
/** @import { Child } from './dom.js' */
/** @import { Controls } from './state.js' */
import { card } from './card.js';
import { byId, fill, refill } from './dom.js';
import { words } from './words.js';

const list = byId('hits', HTMLOListElement);
const more = byId('more', HTMLButtonElement);

/**
 * @param {Answer} answer
 * @param {number} kept How many of its hits are listed already. The first new one takes the focus.
 * @param {Controls} controls
 */
export function showHits({ collection, hits, cursor, total }, kept, controls) {
  const cards = hits.slice(kept).map((hit) => card(collection, hit, controls));
  if (kept) {
    list.append(...cards);
    cards[0]?.focus({ preventScroll: true });
  } else {
    const focused = document.activeElement?.closest('.hit')?.querySelector('a')?.dataset.key;
    fill(list, ...cards);
    if (focused) focusHit(focused);
  }
  more.hidden = !cursor;
  more.textContent = words().more(hits.length, total);
}

/** @param {string} key If that record is not listed, the results as a whole take the focus. */
export function focusHit(key) {
  const link = [...list.querySelectorAll('a')].find((each) => each.dataset.key === key);
  (link ?? byId('main', HTMLElement)).focus({ preventScroll: true });
}

/** @param {Child} [notice] Why the list could not be made longer. */
export function showMoreFailure(notice) {
  refill(byId('more-failure', HTMLElement), [notice], more);
  if (notice instanceof Element) notice.scrollIntoView({ block: 'nearest' });
}

export function clearHits() {
  fill(list);
  more.hidden = true;
}

/** @param {boolean} busy Whether what is listed is about to change. */
export function setBusy(busy) {
  list.ariaBusy = more.ariaDisabled = String(busy);
}
