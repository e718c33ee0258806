// Keeps the state of the page of logs, its URL and what is on show in step.

/** @import { Answer, Overview } from './logs-answer.js' */
/** @import { Stream } from './logs-api.js' */
/** @import { Controls } from './logs-state.js' */
import { showAccess, wireAccess } from './access.js';
import { NoCollections, collections } from './api.js';
import { wireDialogs } from './dialogs.js';
import { byId } from './dom.js';
import { keepKey } from './key.js';
import { ask, extend } from './logs-answer.js';
import * as api from './logs-api.js';
import { ContextDialog } from './logs-context.js';
import { showDays } from './logs-days.js';
import { Downloader } from './logs-download.js';
import { showForm, showStreams, wireForm } from './logs-form.js';
import { clearHits, setBusy, showHits, showMoreFailure } from './logs-hits.js';
import { say, showError, showNotices } from './logs-notices.js';
import { PAGE_SIZE, linkTo, readState } from './logs-state.js';
import { logWords } from './logs-words.js';
import * as navigation from './navigation.js';
import { failurePanel } from './panels.js';
import { speak, words, writeTexts } from './words.js';

const TIMEOUT_MS = 15000;

let state = readState(location.search);
/** @type {Stream[]} */
let streams = [];
/** @type {Answer | undefined} */
let answer;
/** @type {AbortController | undefined} The one load that may still change the page. */
let loading;
/** The language that the page was last written in. */
let spoken = '';

/** @type {Controls} */
const controls = {
  state: () => state,
  change(changes) {
    const before = linkTo(state);
    state = { ...state, shown: PAGE_SIZE, entry: '', ...changes };
    const same = linkTo(state) === before;
    if (!same) navigation.push(linkTo(state));
    if (!changes.lang) navigation.scrollToTop();
    // To ask the same again is to ask what has arrived since.
    refresh(same ? undefined : answer?.overview);
  },
  view(entry) {
    state = { ...state, entry };
    if (entry) navigation.push(linkTo(state), true);
    else navigation.leaveOverlay(linkTo(state));
    showContext();
  },
  retry: () => refresh(),
  unlock(key) {
    keepKey(key);
    streams = [];
    byId('other-page', HTMLElement).hidden = true;
    context.close();
    clearAnswer();
    say();
    downloader.resume();
    refresh();
  },
};

const context = new ContextDialog(controls);
const downloader = new Downloader(controls);

/** @param {Overview} [known] */
function refresh(known) {
  speak(state.lang);
  writeTexts(logWords().fixed);
  if (spoken !== words().code) downloader.resume();
  spoken = words().code;
  showForm(state);
  showStream();
  showAccess();
  if (!state.entry) context.close();
  if (!answer) clearHits(words().loading);
  downloader.offer();
  load(0, (signal) => fetchAnswer(known, signal), (error) => {
    clearAnswer();
    showError(error, controls);
  });
}

function showStream() {
  document.title = [state.q, state.stream, words().fixed.logs, '伯乐 Bole'].filter(Boolean).join(' · ');
  showStreams(streams, state.stream);
}

/** The search page leads back here if it has no collection, so only a node with one gets the link. */
async function offerRecords() {
  const listed = await collections(AbortSignal.timeout(TIMEOUT_MS)).catch(() => []);
  byId('other-page', HTMLElement).hidden = !listed.length;
}

/**
 * @param {Overview | undefined} known
 * @param {AbortSignal} signal
 */
async function fetchAnswer(known, signal) {
  if (!known || !streams.some(({ name }) => name === state.stream)) {
    streams = await api.streams(signal);
    offerRecords();
    if (!state.stream && streams.length) {
      // Links name their stream, so that they outlast a change of the first.
      state = { ...state, stream: streams[0].name };
      navigation.replace(linkTo(state));
    }
    showStream();
  }
  if (!streams.length) throw new NoCollections();
  return ask(state, known, signal);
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
  if (kept) {
    state = { ...state, shown: answer.hits.length };
    navigation.replace(linkTo(state));
  }
  showDays(answer.overview, controls);
  showNotices(answer, controls);
  showHits(answer, kept, controls);
  downloader.offer(answer);
  navigation.restoreScroll('page');
  showContext();
}

function clearAnswer() {
  answer = undefined;
  showDays(undefined, controls);
  clearHits('');
  downloader.offer();
}

function showContext() {
  if (state.entry) context.show(state.stream, state.entry, answer?.hits.find(({ id }) => id === state.entry));
  else context.close();
}

/** Follows Back or Forward. */
function moved() {
  const searched = () => linkTo({ ...state, entry: '', shown: 0 });
  const before = searched();
  state = readState(location.search);
  if (searched() !== before) return refresh(answer?.overview);
  if (!loading) navigation.restoreScroll('page');
  showContext();
}

byId('more', HTMLButtonElement).onclick = showMore;
byId('skip', HTMLButtonElement).onclick = () => byId('main', HTMLElement).focus();
navigation.wireNavigation(moved);
wireDialogs();
wireAccess(controls);
wireForm(controls);
refresh();
