// The list of results.

/** @import { Answer } from './answer.js' */
/** @import { Collection, Fragment, Hit } from './api.js' */
import { byId, el, fill } from './dom.js';
import { fieldsOf } from './fields.js';
import { fieldLabel, words } from './words.js';

const list = byId('hits', HTMLOListElement);
const more = byId('more', HTMLButtonElement);

/**
 * @param {string} tag
 * @param {Fragment[]} fragments Each one's pieces join to a stored tag.
 */
function marked(tag, fragments) {
  const pieces = fragments.find((fragment) => fragment.map((piece) => piece.text).join('') === tag) ?? [{ text: tag }];
  return pieces.map((piece) => (piece.match ? el('mark', {}, piece.text) : piece.text));
}

/**
 * The first tag, which in a profile is usually the role, is the card's title.
 * @param {Collection} collection
 * @param {Hit} hit
 */
function card(collection, { id, record, highlights }) {
  const [title, ...tags] = fieldsOf(collection, 'tags').flatMap(({ name }) =>
    /** @type {string[]} */ (record[name] ?? []).map((tag) => marked(tag, highlights?.[name] ?? [])));
  const fact = (/** @type {string} */ name, /** @type {unknown} */ value, className = '') =>
    el('div', { className }, el('dt', { className: 'unseen' }, fieldLabel(name)), el('dd', { title: fieldLabel(name) }, String(value)));
  const facts = fieldsOf(collection, 'enum').filter(({ name }) => record[name]).map(({ name }) => fact(name, record[name]));
  return el('li', { className: 'hit', tabIndex: -1 },
    el('h2', {}, ...(title ?? [`${fieldLabel(collection.key)} ${id}`])),
    el('dl', {}, ...facts, fact(collection.key, id, 'key')),
    tags.length > 0 && el('ul', { className: 'tags' }, ...tags.map((tag) => el('li', {}, ...tag))));
}

/**
 * @param {Answer} answer
 * @param {number} kept How many of its hits are listed already. The first new one takes the focus.
 */
export function showHits({ collection, hits, cursor, total }, kept) {
  const cards = hits.slice(kept).map((hit) => card(collection, hit));
  if (kept) {
    list.append(...cards);
    cards[0]?.focus({ preventScroll: true });
  } else {
    fill(list, ...cards);
  }
  more.hidden = !cursor;
  more.textContent = words().more(hits.length, total);
}

export function clearHits() {
  fill(list);
  more.hidden = true;
}

/** @param {boolean} busy Whether what is listed is about to change. */
export function setBusy(busy) {
  list.ariaBusy = more.ariaDisabled = String(busy);
}
