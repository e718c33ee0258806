// The controls around the results: total, matching, sorting, link, export, collection and language.

/** @import { Answer } from './answer.js' */
/** @import { Collection } from './api.js' */
/** @import { Controls, State } from './state.js' */
import { exportAddress } from './api.js';
import { byId, el, fill } from './dom.js';
import { fieldLabel, figure, words } from './words.js';

const summary = byId('summary', HTMLElement);
const match = byId('match', HTMLSelectElement);
const sort = byId('sort', HTMLSelectElement);
const picker = byId('collection', HTMLSelectElement);
const language = byId('language', HTMLButtonElement);
const download = byId('export', HTMLAnchorElement);

const TOAST_MS = 4000;

/** @param {Controls} controls */
export function wireToolbar(controls) {
  match.onchange = () => controls.change({ match: match.value });
  sort.onchange = () => controls.change({ sort: sort.value });
  picker.onchange = () => controls.change({ collection: picker.value, sort: '', chosen: new Map() });
  language.onclick = () => controls.change({ lang: words().other.code, shown: controls.state().shown });

  const toast = byId('toast', HTMLElement);
  let timer = 0;
  byId('share', HTMLButtonElement).onclick = async () => {
    try {
      await navigator.clipboard.writeText(location.href);
      toast.textContent = words().copied;
    } catch {
      // Browsers give the clipboard only to HTTPS and loopback pages.
      toast.textContent = words().notCopied;
    }
    clearTimeout(timer);
    timer = setTimeout(() => fill(toast), TOAST_MS);
  };
}

/**
 * @param {HTMLSelectElement} select
 * @param {[string, string][]} options Values and their labels.
 * @param {string} value One that a link brings is listed too.
 */
function offer(select, options, value) {
  const labels = new Map(options);
  if (!labels.has(value)) labels.set(value, value);
  fill(select, ...[...labels].map(([each, label]) => new Option(label, each)));
  select.value = value;
}

/**
 * @param {State} state
 * @param {Collection[]} collections
 * @param {Collection} collection
 */
export function showChoices(state, collections, collection) {
  /** @type {[string, string][]} */
  const orders = [['', words().bestMatch]];
  for (const { name } of collection.fields.filter((field) => field.order || field.type === 'key').reverse()) {
    orders.push([`${name}:desc`, words().descending(fieldLabel(name))], [`${name}:asc`, words().ascending(fieldLabel(name))]);
  }
  offer(sort, orders, state.sort);
  offer(picker, collections.map(({ name }) => [name, name]), collection.name);
  picker.hidden = picker.length < 2;
  match.value = state.match === 'any' ? 'any' : '';
  language.textContent = words().other.name;
  language.lang = words().other.code;
}

/**
 * The export is always of the results on show.
 * @param {Answer} answer
 */
export function showSummary({ collection, question, corrected, total, missing, tookMs }) {
  fill(summary, el('strong', {}, figure(total)), words().found(total), missing.length > 0 && words().incomplete,
    el('small', { ariaHidden: 'true' }, `${tookMs.toFixed(1)} ms`));
  offerExport(total && !missing.length ? exportAddress(collection, { ...question, q: corrected ?? question.q }) : '');
}

/** @param {string} text What stands in place of a total. */
export function clearSummary(text) {
  fill(summary, text);
  offerExport('');
}

/** @param {string} address Empty when there is nothing whole to export. */
function offerExport(address) {
  download.ariaDisabled = String(!address);
  if (address) download.href = address;
  else download.removeAttribute('href');
}
