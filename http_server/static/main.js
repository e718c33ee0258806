// Keeps the state, the URL and what is on show in step.

/** @import { Answer } from './answer.js' */
/** @import { Collection } from './api.js' */
/** @import { Controls, State } from './state.js' */
import { showAccess, wireAccess } from './access.js';
import { ask, extend } from './answer.js';
import * as api from './api.js';
import { Behind } from './behind.js';
import { Box } from './box.js';
import { showChips } from './chips.js';
import { Detail } from './detail.js';
import { wireDialogs } from './dialogs.js';
import { byId, isPlainClick } from './dom.js';
import { Export } from './export.js';
import { fieldNamed, isProfiles, isRanged } from './fields.js';
import { filterOf, questionOf } from './filter.js';
import { clearHits, setBusy, showHits, showMoreFailure } from './hits.js';
import { keepKey } from './key.js';
import { LogsLink } from './logs-link.js';
import * as navigation from './navigation.js';
import { clearNotices, showError, showNotices } from './notices.js';
import { failurePanel } from './panels.js';
import { showReadings } from './readings.js';
import { Sidebar } from './sidebar.js';
import { withOwnNames } from './spelling.js';
import { PAGE_SIZE, chosenWith, isPasted, linkTo, readState } from './state.js';
import { clearSummary, showChoices, showSummary, wireToolbar } from './toolbar.js';
import { showVacancy } from './vacancy.js';
import { speak, words } from './words.js';

const TIMEOUT_MS = 15000;
const SUGGESTIONS = 7;

let state = readState(location.search);
/** @type {Collection[]} */
let collections = [];
/** @type {Answer | undefined} */
let answer;
/** @type {AbortController | undefined} The one load that may still change the page. */
let loading;
/** Whether the newest history entry is a query still being typed, which the next key replaces. */
let typing = false;
/** @type {string | undefined} While the filters' sheet is open, the link from before it. All that is chosen in it is one step. */
let beforeSheet;

/** @type {Controls} */
const controls = {
  state: () => state,
  change(changes) {
    typing = false;
    go(changes);
  },
  choose: (field, values) => controls.change({ chosen: chosenWith(state, field, values) }),
  view,
  async finds(field, value) {
    const others = fieldNamed(collection(), field).type === 'tags' ? state.chosen.get(field) ?? [] : [];
    const question = questionOf(collection(), { ...state, chosen: chosenWith(state, field, [...others, value]) });
    return (await api.search(collection(), { ...question, limit: 0 }, AbortSignal.timeout(TIMEOUT_MS))).total > 0;
  },
  sheet(open) {
    typing = false;
    state = { ...state, collection: pinned() };
    if (open) navigation.push(linkTo(state), true);
    else if (linkTo(state) === beforeSheet) navigation.leaveOverlay(beforeSheet);
    beforeSheet = open ? linkTo(state) : undefined;
  },
  retry: refresh,
  unlock(key) {
    keepKey(key);
    // Nothing that the last key showed may stay: this one may see other collections, records and fields.
    collections = [];
    logsLink.reset();
    exporter.cancel();
    sidebar.reset();
    clearAnswer();
    clearNotices();
    refresh();
  },
};

const logsLink = new LogsLink();
const sidebar = new Sidebar(controls);
const detail = new Detail(controls);
const behind = new Behind(() => answer, searchQuietly, noticeCollections);
const exporter = new Export(controls, collection, () => loading !== undefined);
const box = new Box({
  search(q, done) {
    if (q !== inBox()) {
      // What is typed after a vacancy is a query of its own.
      go({ q, ignore: '', match: isPasted(state) ? '' : state.match });
      typing = true;
    } else if (done) {
      refresh();
    }
    if (done) typing = false;
  },
  paste: (q) => controls.change({ q, match: 'any', ignore: '' }),
  suggest: (q, signal) => api.suggest(collection(), { q, match: state.match, filter: filterOf(collection(), state.chosen), limit: SUGGESTIONS }, signal),
});

function inBox() {
  return isPasted(state) ? '' : state.q;
}

/** One that a link names but the node lacks is still asked for, so that the node says what it has. */
function collection(name = state.collection) {
  const known = name ? collections.find((each) => each.name === name) : collections[0];
  return known ?? { name, key: '', records: 0, fields: [] };
}

/** @param {Set<string>} names A table may be made while the page is open. */
async function noticeCollections(names) {
  if (loading || [...names].every((name) => collections.some((known) => known.name === name))) return;
  // The next tick asks again after a failure.
  collections = await api.collections(AbortSignal.timeout(TIMEOUT_MS)).catch(() => collections);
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
  if (typing || link === before || beforeSheet !== undefined) navigation.replace(link);
  else navigation.push(link);
  if (!changes.lang) navigation.scrollToTop();
  refresh();
}

/** @param {string} record */
function view(record) {
  typing = false;
  state = { ...state, collection: pinned(), record };
  if (record) navigation.push(linkTo(state), true);
  else navigation.leaveOverlay(linkTo(state));
  showDetail();
}

function showDetail() {
  if (!state.record || !collection().key) return detail.close();
  const listed = answer?.collection.name === collection().name ? answer.hits : [];
  detail.show(collection(), state.record, listed.find(({ id }) => String(id) === state.record));
}

function showControls() {
  const values = [...state.chosen].flatMap(([name, chosen]) => (isRanged(fieldNamed(collection(), name)) ? [] : chosen));
  document.title = [state.q.trim().split(/[\n\r]/)[0], ...values, '伯乐 Bole'].filter(Boolean).join(' · ');
  if (isPasted(state)) box.hint(words().afterVacancy);
  else box.hint(isProfiles(collection()) ? words().placeholder : words().searchIn(collection().name));
  showChoices(state, collections, collection());
  showChips(collection(), controls);
  showAccess();
  logsLink.speak(state.lang);
  behind.show();
}

function refresh() {
  speak(state.lang);
  box.show(inBox());
  showControls();
  exporter.dismiss();
  if (!state.record) detail.close();
  if (!answer) clearSummary(words().loading);
  search();
}

/** @param {AbortSignal} signal */
async function fetchAnswer(signal) {
  if (!collection().key) {
    collections = await api.collections(signal);
    showControls();
    const hasLogs = logsLink.look();
    if (!collections.length && await hasLogs) logsLink.lead();
  }
  if (!collections.length) throw new api.NoCollections();
  state = { ...state, chosen: withOwnNames(collection(), state.chosen) };
  return ask(collection(), state, sidebar.fields(collection()), signal);
}

/** Leaves the box alone, where a word may be half typed. */
function search() {
  load(0, fetchAnswer, (error) => {
    clearAnswer();
    showError(error, collection(), controls);
    showDetail();
  });
}

/** Nobody asked for this search, so if it fails the results stay, with their notices, until the next try. */
function searchQuietly() {
  if (!loading) load(0, fetchAnswer, () => {});
}

function showMore() {
  const current = answer;
  if (!current || loading) return;
  load(current.hits.length, (signal) => extend(current, signal),
    (error) => showMoreFailure(failurePanel(error, words().moreFailed, showMore, controls)));
}

/**
 * Withdraws the load before it, so a slow old reply never replaces a newer one.
 * @param {number} kept How many of the hits on show the new answer begins with.
 * @param {(signal: AbortSignal) => Promise<Answer>} fetchNext
 * @param {(error: unknown) => void} failed
 */
async function load(kept, fetchNext, failed) {
  loading?.abort();
  const { signal } = loading = new AbortController();
  setBusy(true);
  showMoreFailure();
  const { fetched, error } = await fetchNext(signal).then((next) => ({ fetched: next, error: null }), (cause) => ({ fetched: undefined, error: cause }));
  if (signal.aborted) return;
  loading = undefined;
  if (fetched) showAnswer(fetched, kept);
  else failed(error);
  setBusy(false);
}

/**
 * @param {Answer} next
 * @param {number} kept
 */
function showAnswer(next, kept) {
  answer = next;
  const before = linkTo(state);
  state = { ...state, chosen: answer.chosen, shown: kept ? answer.hits.length : state.shown };
  if (linkTo(state) !== before) {
    navigation.replace(linkTo(state));
    showControls();
  }
  showSummary(answer);
  showNotices(answer, controls);
  showReadings(answer, controls);
  showVacancy(answer, controls);
  behind.show();
  showHits(answer, kept, controls);
  sidebar.show(answer);
  navigation.restoreScroll('page');
  showDetail();
}

function clearAnswer() {
  answer = undefined;
  clearSummary('');
  behind.show();
  showReadings(undefined, controls);
  showVacancy(undefined, controls);
  clearHits();
  sidebar.clear();
}

/** Follows Back or Forward. */
function moved() {
  typing = false;
  if (beforeSheet !== undefined) {
    // Back only puts the sheet away. What was chosen in it stays, as when it is closed in any other way.
    if (linkTo(state) !== beforeSheet) navigation.push(linkTo(state));
    beforeSheet = undefined;
    sidebar.closeSheet();
    return;
  }
  const searched = () => linkTo({ ...state, collection: collection().name, record: '' });
  const before = searched();
  state = readState(location.search);
  if (searched() !== before) return refresh();
  if (!loading) navigation.restoreScroll('page');
  showDetail();
}

byId('more', HTMLButtonElement).onclick = showMore;
byId('skip', HTMLButtonElement).onclick = () => byId('main', HTMLElement).focus();
byId('home', HTMLAnchorElement).onclick = (event) => {
  if (!isPlainClick(event)) return;
  event.preventDefault();
  controls.change({ ...readState(''), collection: collection().key && pinned(), lang: state.lang });
};
navigation.wireNavigation(moved);
wireDialogs();
wireAccess(controls);
wireToolbar(controls, collection);
refresh();
