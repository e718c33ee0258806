// One result: its title, a few facts, snippets and tags. The detail has the rest.

/** @import { Collection, Field, Hit } from './api.js' */
/** @import { Child } from './dom.js' */
/** @import { Controls, State } from './state.js' */
import { el, isPlainClick } from './dom.js';
import { fewOf, fieldNamed, fieldsOf, isDocuments, isProfiles, labelOf } from './fields.js';
import { linkTo } from './state.js';
import { titleOf } from './title.js';
import { fragmentsOf, isAddress, isCropped, keyOf, linked, marked, pieces, textOf, valuesOf } from './values.js';

const MOST = { facts: 6, members: 3, snippets: 2, tagFields: 2, tags: 20 };

/** A text up to this long, such as a company's name, stands among the facts. */
const LONGEST_FACT = 30;

/** About as much as a passage from the server holds. */
const OPENING = /^.{0,140}/su;

/**
 * Returns the passages that matched, or else the text's start, with an ellipsis wherever text is left out.
 * @param {Hit} hit
 * @param {Field} field
 * @returns {Child[]}
 */
function snippet(hit, field) {
  const text = valuesOf(hit, field).join(' / ').trim();
  const found = fragmentsOf(hit, field);
  const passages = found.length ? found : [[{ text: text.match(OPENING)?.[0] ?? '' }]];
  const shown = passages.map((passage) => textOf(passage).trim());
  return [
    !text.startsWith(shown[0]) && '…',
    ...passages.flatMap((passage, i) => [i > 0 && ' … ', pieces(passage)]),
    (isCropped(hit, field) || !text.endsWith(shown[shown.length - 1])) && '…',
  ];
}

/**
 * Returns a field's one value, or the first few distinct members of its list and those that matched.
 * @param {Hit} hit
 * @param {Field} field
 * @param {string[]} values
 * @returns {Child[]}
 */
function members(hit, field, values) {
  const matched = fragmentsOf(hit, field).map(textOf);
  const all = [...new Set(values)];
  const listed = all.filter((value, i) => i < MOST.members || matched.includes(value));
  return [...listed.flatMap((value, i) => [i > 0 && ' / ', ...marked(hit, field, value)]), listed.length < all.length && ` +${all.length - listed.length}`];
}

/**
 * Tags that matched are listed even past the limit.
 * @param {Hit} hit
 * @param {Field} field
 * @param {string[]} tags
 */
function tagList(hit, field, tags) {
  const matched = fragmentsOf(hit, field).map(textOf);
  const listed = tags.filter((tag, i) => i < MOST.tags || matched.includes(tag));
  return el('ul', { className: 'tags', ariaLabel: labelOf(field) }, ...listed.map((tag) => el('li', {}, ...marked(hit, field, tag))),
    listed.length < tags.length && el('li', { className: 'rest' }, `+${tags.length - listed.length}`));
}

/**
 * @param {Collection} collection
 * @param {Hit} hit
 */
function documentBody(collection, hit) {
  const [address, text, type, modified] = ['address', 'text', 'type', 'modified'].map((name) => fieldNamed(collection, name));
  const fact = (/** @type {Field} */ field) => valuesOf(hit, field).map((value) => el('div', { className: field.name },
    el('dt', { className: 'unseen' }, labelOf(field)), el('dd', { title: labelOf(field) }, ...linked(hit, field, value))));
  return [
    valuesOf(hit, text).length > 0 && el('p', { className: 'snippet' }, ...snippet(hit, text)),
    el('dl', {}, ...[type, modified, address].flatMap(fact)),
  ];
}

/**
 * @param {Collection} collection
 * @param {Hit} hit
 * @param {State} state
 * @param {Field} [titled] The field whose first value is the title.
 */
function recordBody(collection, hit, state, titled) {
  const labelled = !isProfiles(collection);
  const values = (/** @type {Field} */ field) => valuesOf(hit, field).slice(field === titled ? 1 : 0);
  const wanted = (/** @type {Field} */ field) =>
    fragmentsOf(hit, field).length > 0 || state.chosen.has(field.name) || state.sort.split(':')[0] === field.name;
  const known = (/** @type {string[]} */ ...types) =>
    fieldsOf(collection, ...types).filter((field) => values(field).some((value) => !isAddress(value) || wanted(field)));
  const long = known('text').filter((field) => values(field).some((value) => value.length > LONGEST_FACT));
  const facts = known('text', 'enum', 'number', 'time').filter((field) => !long.includes(field));

  const fact = (/** @type {Field} */ field) => el('div', { className: field.type },
    el('dt', { className: labelled && field.type !== 'key' ? '' : 'unseen' }, labelOf(field)),
    el('dd', { title: labelOf(field) }, ...members(hit, field, values(field))));
  const row = (/** @type {Field} */ field, /** @type {HTMLElement} */ content) =>
    el('div', { className: 'row' }, labelled && el('small', {}, labelOf(field)), content);
  return [
    el('dl', {}, ...fewOf(facts, MOST.facts, wanted).map(fact), fact(fieldNamed(collection, collection.key))),
    ...fewOf(long, MOST.snippets, wanted).map((field) => row(field, el('p', { className: 'snippet' }, ...snippet(hit, field)))),
    ...fewOf(known('tags'), MOST.tagFields, wanted).map((field) => row(field, tagList(hit, field, values(field)))),
  ];
}

/**
 * @param {Collection} collection
 * @param {Hit} hit
 * @param {Controls} controls
 */
export function card(collection, hit, controls) {
  const state = controls.state();
  const key = keyOf(hit);
  const title = titleOf(collection, hit);
  const link = el('a', { href: linkTo({ ...state, collection: collection.name, record: key }), ariaHasPopup: 'dialog' }, ...title.children);
  link.dataset.key = key;
  const onclick = (/** @type {MouseEvent} */ event) => {
    if (/** @type {Element} */ (event.target).closest('a[target]')) return;
    // A click that ends a selection is for copying.
    if (!isPlainClick(event) || !(link.contains(/** @type {Node} */ (event.target)) || getSelection()?.isCollapsed)) return;
    event.preventDefault();
    controls.view(key);
  };
  const item = (/** @type {string} */ className, /** @type {Child[]} */ body) => el('li', { className, tabIndex: -1, onclick }, el('h2', {}, link), ...body);
  if (isDocuments(collection)) return item('hit document', documentBody(collection, hit));
  return item(isProfiles(collection) ? 'hit' : 'hit labelled', recordBody(collection, hit, state, title.field));
}
