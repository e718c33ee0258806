// The controls around the results: total, matching, sorting, link, export, collection and language.

/** @import { Answer } from './answer.js' */
/** @import { Collection } from './api.js' */
/** @import { Controls, State } from './state.js' */
import { byId, el, fill } from './dom.js';
import { offerExport } from './export.js';
import { fieldNamed, isSortable, labelOf } from './fields.js';
import { isPasted } from './state.js';
import { figure, words } from './words.js';

const summary = byId('summary', HTMLElement);
const match = byId('match', HTMLSelectElement);
const sort = byId('sort', HTMLSelectElement);
const picker = byId('collection', HTMLSelectElement);
const language = byId('language', HTMLButtonElement);

const TOAST_MS = 4000;

/**
 * Keeps the words, and the filters and the order on fields that both collections have alike.
 * @param {State} state
 * @param {Collection} from
 * @param {Collection} to
 * @returns {Partial<State>}
 */
function switched(state, from, to) {
  const alike = (/** @type {string} */ name) => fieldNamed(to, name).type !== '' && fieldNamed(to, name).type === fieldNamed(from, name).type;
  const [sorted] = state.sort.split(':');
  return {
    collection: to.name,
    sort: alike(sorted) && isSortable(fieldNamed(to, sorted)) ? state.sort : '',
    chosen: new Map([...state.chosen].filter(([name]) => alike(name))),
  };
}

/**
 * @param {Controls} controls
 * @param {(name: string) => Collection} named
 */
export function wireToolbar(controls, named) {
  match.onchange = () => controls.change({ match: match.value });
  sort.onchange = () => controls.change({ sort: sort.value });
  picker.onchange = () => controls.change(switched(controls.state(), named(controls.state().collection), named(picker.value)));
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
  const sortable = collection.fields.filter(isSortable).sort((a, b) => Number(a.type === 'key') - Number(b.type === 'key'));
  for (const field of sortable) {
    const [down, up] = field.type === 'time' ? [words().newest, words().oldest] : [words().descending, words().ascending];
    orders.push([`${field.name}:desc`, down(labelOf(field))], [`${field.name}:asc`, up(labelOf(field))]);
  }
  offer(sort, orders, state.sort);
  offer(picker, collections.map(({ name }) => [name, name]), collection.name);
  picker.hidden = picker.length < 2;
  match.value = state.match === 'any' ? 'any' : '';
  match.disabled = isPasted(state);
  language.textContent = words().other.name;
  language.lang = words().other.code;
}

/** @param {Answer} answer */
export function showSummary({ total, missing, tookMs }) {
  fill(summary, el('strong', {}, figure(total)), words().found(total), missing.length > 0 && words().incomplete,
    el('small', { ariaHidden: 'true' }, `${tookMs.toFixed(1)} ms`));
  offerExport(total > 0 && !missing.length);
}

/** @param {string} text What stands in place of a total. */
export function clearSummary(text) {
  fill(summary, text);
  offerExport(false);
}
