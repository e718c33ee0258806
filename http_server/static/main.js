// Keeps the state, the URL and what is on show in step.

/** @import { Answer } from './answer.js' */
/** @import { Collection } from './api.js' */
/** @import { Controls, State } from './state.js' */
import { ask, extend } from './answer.js';
import * as api from './api.js';
import { Behind } from './behind.js';
import { Box } from './box.js';
import { showChips } from './chips.js';
import { Detail } from './detail.js';
import { byId, isPlainClick } from './dom.js';
import { wireExport } from './export.js';
import { fieldNamed, fieldsOf, isProfiles, isRanged } from './fields.js';
import { clearHits, setBusy, showHits } from './hits.js';
import { keepKey } from './key.js';
import { showError, showNotices } from './notices.js';
import { Sidebar } from './sidebar.js';
import { PAGE_SIZE, chosenWith, linkTo, readState } from './state.js';
import { clearSummary, showChoices, showSummary, wireToolbar } from './toolbar.js';
import { speak, words } from './words.js';

const LIST_TIMEOUT_MS = 15000;

let state = readState(location.search);
/** @type {Collection[]} */
let collections = [];
/** @type {Answer | undefined} */
let answer;
/** @type {AbortController | undefined} The one load that may still change the page. */
let loading;
/** Whether the newest history entry is a query still being typed, which the next key replaces. */
let typing = false;

/** @type {Controls} */
const controls = {
  state: () => state,
  change(changes) {
    typing = false;
    go(changes);
  },
  choose: (field, values) => controls.change({ chosen: chosenWith(state, field, values) }),
  view,
  retry: refresh,
  unlock(key) {
    keepKey(key);
    // A token may see other collections and fields than the last did.
    collections = [];
    refresh();
  },
};

const sidebar = new Sidebar(controls);
const detail = new Detail(controls);
const behind = new Behind(() => collection().name, search, noticeCollections);
const box = new Box({
  search(q, done) {
    if (q !== state.q) {
      go({ q });
      typing = true;
    } else if (done && !answer) {
      refresh();
    }
    if (done) typing = false;
  },
  suggest: async (text, signal) =>
    (fieldsOf(collection(), 'tags').length ? api.suggest(collection(), text, signal) : { suggestions: [], missing_shards: [] }),
});

/** One that a link names but the node lacks is still asked for, so that the node says what it has. */
function collection(name = state.collection) {
  const known = name ? collections.find((each) => each.name === name) : collections[0];
  return known ?? { name, key: '', records: 0, fields: [] };
}

/** @param {Set<string>} names A table may be made while the page is open. */
async function noticeCollections(names) {
  if (loading || [...names].every((name) => collections.some((known) => known.name === name))) return;
  // The next tick asks again after a failure.
  collections = await api.collections(AbortSignal.timeout(LIST_TIMEOUT_MS)).catch(() => collections);
  showControls();
  if (!answer) search();
}

/** Links name their collection, so that they outlast a change of the first. A lone `users` needs no name. */
function pinned() {
  return collections.every(isProfiles) ? state.collection : collection().name;
}

/** @param {Partial<State>} changes */
function go(changes) {
  state = { ...state, collection: pinned() };
  const before = linkTo(state);
  state = { ...state, shown: PAGE_SIZE, record: '', ...changes };
  const link = linkTo(state);
  if (typing || link === before) history.replaceState(null, '', link);
  else history.pushState(null, '', link);
  if (!changes.lang) scrollTo(0, 0);
  refresh();
}

/** @param {string} record */
function view(record) {
  typing = false;
  state = { ...state, collection: pinned(), record };
  // Closing undoes the step that opened, unless a link led straight to the record.
  if (record) history.pushState('opened', '', linkTo(state));
  else if (history.state === 'opened') history.back();
  else history.replaceState(null, '', linkTo(state));
  showDetail();
}

function showDetail() {
  if (!state.record || !collection().key) return detail.close();
  const listed = answer?.collection.name === collection().name ? answer.hits : [];
  detail.show(collection(), state.record, listed.find(({ id }) => String(id) === state.record));
}

function showControls() {
  const values = [...state.chosen].flatMap(([name, chosen]) => (isRanged(fieldNamed(collection(), name)) ? [] : chosen));
  document.title = [state.q.trim(), ...values, '伯乐 Bole'].filter(Boolean).join(' · ');
  box.hint(isProfiles(collection()) ? words().placeholder : words().searchIn(collection().name));
  showChoices(state, collections, collection());
  showChips(collection(), controls);
  behind.show();
}

function refresh() {
  speak(state.lang);
  box.show(state.q);
  showControls();
  if (!state.record) detail.close();
  if (!answer) clearSummary(words().loading);
  search();
}

/** Leaves the box alone, where a word may be half typed. */
function search() {
  load(0, async (signal) => {
    if (!collection().key) {
      collections = await api.collections(signal);
      showControls();
    }
    if (!collections.length) throw new api.Obstacle('noCollections');
    return ask(collection(), state, sidebar.fields(collection()), signal);
  });
}

/**
 * Withdraws the load before it, so a slow old reply never replaces a newer one.
 * @param {number} kept How many of the hits on show the new answer begins with.
 * @param {(signal: AbortSignal) => Promise<Answer>} fetchAnswer
 */
async function load(kept, fetchAnswer) {
  loading?.abort();
  const { signal } = loading = new AbortController();
  setBusy(true);
  const outcome = await fetchAnswer(signal).then((fetched) => ({ fetched, error: null }), (error) => ({ fetched: undefined, error }));
  if (signal.aborted) return;
  loading = undefined;
  answer = outcome.fetched;
  if (answer) {
    showSummary(answer);
    showNotices(answer, controls);
    showHits(answer, kept, controls);
    sidebar.show(answer);
  } else {
    clearSummary('');
    showError(outcome.error, controls);
    clearHits();
    sidebar.clear();
  }
  showDetail();
  setBusy(false);
}

byId('more', HTMLButtonElement).onclick = () => {
  const current = answer;
  if (!current || loading) return;
  state = { ...state, shown: current.hits.length + PAGE_SIZE };
  history.replaceState(null, '', linkTo(state));
  load(current.hits.length, (signal) => extend(current, signal));
};
byId('skip', HTMLButtonElement).onclick = () => byId('main', HTMLElement).focus();
byId('home', HTMLAnchorElement).onclick = (event) => {
  if (!isPlainClick(event)) return;
  event.preventDefault();
  controls.change({ ...readState(''), collection: collection().key && pinned(), lang: state.lang });
};
addEventListener('popstate', () => {
  const searched = () => linkTo({ ...state, collection: collection().name, record: '' });
  const before = searched();
  state = readState(location.search);
  typing = false;
  if (searched() === before) showDetail();
  else refresh();
});
wireToolbar(controls, collection);
wireExport((error) => load(0, () => Promise.reject(error)));
refresh();
