// The boxes and pickers that say what to search the logs for.

/** @import { Stream } from './logs-api.js' */
/** @import { Controls, State } from './logs-state.js' */
import { linkWith } from './api.js';
import { byId, fill, isPlainClick } from './dom.js';
import { readState } from './logs-state.js';
import { logWords } from './logs-words.js';
import { words } from './words.js';

const TYPED = /** @type {const} */ (['q', 'regex', 'filter', 'from', 'to']);

const box = byId('q', HTMLInputElement);
const picker = byId('stream', HTMLSelectElement);
const sort = byId('sort', HTMLSelectElement);
const language = byId('language', HTMLButtonElement);
const allDays = byId('all-days', HTMLButtonElement);
const home = byId('home', HTMLAnchorElement);

/** @returns {Partial<State>} */
function typed() {
  return Object.fromEntries(TYPED.map((name) => {
    const { value } = byId(name, HTMLInputElement);
    // A space counts in a regex.
    return [name, name === 'regex' ? value : value.trim()];
  }));
}

/**
 * A search may read months of logs, so it waits for Enter and does not follow each key.
 * @param {Controls} controls
 */
export function wireForm(controls) {
  const search = (/** @type {Partial<State>} */ changes) => {
    const [before, now] = [controls.state(), typed()];
    controls.change({ ...now, day: now.from === before.from && now.to === before.to ? before.day : '', ...changes });
  };
  for (const id of ['search', 'narrow']) {
    byId(id, HTMLFormElement).onsubmit = (event) => {
      event.preventDefault();
      search({});
    };
  }
  // Another stream has other fields.
  picker.onchange = () => search({ stream: picker.value, filter: '' });
  sort.onchange = () => search({ sort: sort.value });
  language.onclick = () => search({ lang: words().other.code, shown: controls.state().shown });
  allDays.onclick = () => {
    search({ day: '' });
    byId('main', HTMLElement).focus({ preventScroll: true });
  };
  home.onclick = (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    const { stream, lang } = controls.state();
    controls.change({ ...readState(''), stream, lang });
  };
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement || document.querySelector('dialog[open]')) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
}

/** @param {State} state */
export function showForm(state) {
  for (const name of TYPED) byId(name, HTMLInputElement).value = state[name];
  box.placeholder = logWords().placeholder;
  sort.value = state.sort === 'time:asc' ? state.sort : '';
  allDays.hidden = !state.day;
  language.textContent = words().other.name;
  language.lang = words().other.code;
  byId('other-page', HTMLAnchorElement).href = linkWith('/', { lang: state.lang });
}

/**
 * @param {Stream[]} streams
 * @param {string} chosen One that a link brings is listed too.
 */
export function showStreams(streams, chosen) {
  fill(picker, ...[...new Set([...streams.map(({ name }) => name), chosen])].map((name) => new Option(name, name)));
  picker.value = chosen;
  picker.hidden = byId('controls', HTMLElement).hidden = !streams.length;
}
