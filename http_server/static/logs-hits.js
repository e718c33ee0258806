// The total, the list of entries and the button for more.

/** @import { Answer } from './logs-answer.js' */
/** @import { Entry } from './logs-api.js' */
/** @import { Controls } from './logs-state.js' */
import { byId, el, fill, isPlainClick, refill } from './dom.js';
import { linkTo } from './logs-state.js';
import { foldedText } from './logs-text.js';
import { logWords } from './logs-words.js';
import { figure, words } from './words.js';

const main = byId('main', HTMLElement);
const summary = byId('summary', HTMLElement);
const list = byId('hits', HTMLOListElement);
const more = byId('more', HTMLButtonElement);

/**
 * @param {Entry} entry
 * @param {Controls} controls
 */
function row(entry, controls) {
  const link = el('a', { className: 'link', href: linkTo({ ...controls.state(), entry: entry.id }), ariaHasPopup: 'dialog' },
    entry.truncated ? logWords().wholeEntry : logWords().context);
  link.onclick = (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    controls.view(entry.id);
  };
  // The node writes a time in the zone of its days, which the browser's may not be.
  const time = el('time', { dateTime: entry.time, title: entry.time }, entry.time.replace('T', ' ').replace(/(Z|[+-]\d\d:\d\d)$/, ''));
  return el('li', { className: 'entry', tabIndex: -1 },
    el('p', { className: 'about' }, time, el('span', { className: 'source', title: entry.source }, entry.source), link), foldedText(entry));
}

/**
 * @param {Answer} answer
 * @param {number} kept How many of its first hits are on show already.
 * @param {Controls} controls
 */
export function showHits({ total, hits, missing, cursor, tookMs }, kept, controls) {
  const { day } = controls.state();
  fill(summary, el('strong', {}, figure(total)), logWords().found(total, day), missing.length > 0 && words().incomplete,
    el('small', { ariaHidden: 'true' }, `${tookMs.toFixed(1)} ms`));
  const rows = hits.slice(kept).map((entry) => row(entry, controls));
  if (kept) {
    list.append(...rows);
    rows[0]?.focus({ preventScroll: true });
  } else {
    refill(list, rows, main);
  }
  more.hidden = !cursor;
  // Entries may have arrived since the total was counted.
  more.textContent = words().more(hits.length, Math.max(total, hits.length));
}

/** @param {string} text What stands in place of a total. */
export function clearHits(text) {
  fill(summary, text);
  refill(list, [], main);
  more.hidden = true;
}

/** @param {boolean} busy */
export function setBusy(busy) {
  list.ariaBusy = String(busy);
}

/** @param {HTMLElement} [notice] */
export function showMoreFailure(notice) {
  refill(byId('more-failure', HTMLElement), [notice], more);
  notice?.scrollIntoView({ block: 'nearest' });
}
