// Keeps the state, the URL and what is on show in step.

/** @import { Answer } from './answer.js' */
/** @import { Collection } from './api.js' */
/** @import { Controls, State } from './state.js' */
import { ask, extend } from './answer.js';
import * as api from './api.js';
import { Behind } from './behind.js';
import { Box } from './box.js';
import { showChips } from './chips.js';
import { byId } from './dom.js';
import { clearHits, setBusy, showHits } from './hits.js';
import { showError, showNotices } from './notices.js';
import { Sidebar } from './sidebar.js';
import { PAGE_SIZE, chosenWith, linkTo, readState } from './state.js';
import { clearSummary, showChoices, showSummary, wireToolbar } from './toolbar.js';
import { speak, words } from './words.js';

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
  retry: refresh,
};

const sidebar = new Sidebar(controls);
const behind = new Behind(() => collection().name, search);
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
  suggest: (text, signal) => api.suggest(collection(), text, signal),
});

/** One that a link names but the node lacks is still asked for, so that the node says what it has. */
function collection() {
  const known = state.collection ? collections.find(({ name }) => name === state.collection) : collections[0];
  return known ?? { name: state.collection, key: '', records: 0, fields: [] };
}

/** @param {Partial<State>} changes */
function go(changes) {
  const before = linkTo(state);
  state = { ...state, shown: PAGE_SIZE, ...changes };
  const link = linkTo(state);
  if (typing || link === before) history.replaceState(null, '', link);
  else history.pushState(null, '', link);
  if (!changes.lang) scrollTo(0, 0);
  refresh();
}

function showControls() {
  showChoices(state, collections, collection());
  showChips(collection(), controls);
  behind.show();
}

function refresh() {
  speak(state.lang);
  document.title = [state.q.trim(), ...[...state.chosen.values()].flat(), '伯乐 Bole'].filter(Boolean).join(' · ');
  box.show(state.q);
  showControls();
  if (!answer) clearSummary(words().loading);
  search();
}

/** Leaves the box alone, where a word may be half typed. */
function search() {
  load(0, async (signal) => {
    if (!collections.length) {
      collections = await api.collections(signal);
      showControls();
    }
    return ask(collection(), state, signal);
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
    showHits(answer, kept);
    sidebar.show(answer);
  } else {
    clearSummary('');
    showError(outcome.error, controls);
    clearHits();
    sidebar.clear();
  }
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
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  controls.change({ ...readState(''), lang: state.lang });
};
addEventListener('popstate', () => {
  state = readState(location.search);
  typing = false;
  refresh();
});
wireToolbar(controls);
refresh();
