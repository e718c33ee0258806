// The list of results.

/** @import { Answer } from './answer.js' */
/** @import { Controls } from './state.js' */
import { card } from './card.js';
import { byId, fill } from './dom.js';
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
    fill(list, ...cards);
  }
  more.hidden = !cursor;
  more.textContent = words().more(hits.length, total);
}

/** @param {string} key If that record is not listed, the results as a whole take the focus. */
export function focusHit(key) {
  const link = [...list.querySelectorAll('a')].find((each) => each.dataset.key === key);
  (link ?? byId('main', HTMLElement)).focus({ preventScroll: true });
}

export function clearHits() {
  fill(list);
  more.hidden = true;
}

/** @param {boolean} busy Whether what is listed is about to change. */
export function setBusy(busy) {
  list.ariaBusy = more.ariaDisabled = String(busy);
}
