// The tab's history, and how far each of its entries was scrolled. The browser
// would restore that before the results have arrived, and so end at the top.

import { byId } from './dom.js';
import { recall, remember } from './storage.js';

/** Safari refuses to rewrite an entry more than a few times a second. */
const SAVE_MS = 150;
/** Names the position at which the page was left, when it is too late to write to the history. */
const LAST_SCROLL = 'bole-scroll';

const recordBody = byId('record-body', HTMLElement);

/** @type {{page?: number, record?: number}} Positions that wait for their content. */
let pending = { ...(isReload() && JSON.parse(recall(LAST_SCROLL) || 'null') || history.state?.scroll) };
let timer = 0;

function isReload() {
  return performance.getEntriesByType('navigation').some((entry) => entry instanceof PerformanceNavigationTiming && entry.type === 'reload');
}

function position() {
  return { page: scrollY, record: recordBody.scrollTop, ...pending };
}

function saveScroll() {
  clearTimeout(timer);
  history.replaceState({ ...history.state, scroll: position() }, '');
}

/**
 * @param {string} link
 * @param {boolean} [overlay] Whether the step only opens a dialog, so that closing it goes back.
 */
export function push(link, overlay = false) {
  saveScroll();
  pending = {};
  history.pushState({ overlay, scroll: { page: scrollY } }, '', link);
}

/** @param {string} link */
export function replace(link) {
  history.replaceState(history.state, '', link);
}

/**
 * Undoes the step that opened a dialog, unless a link led straight to it.
 * @param {string} link The page without the dialog.
 */
export function leaveOverlay(link) {
  if (history.state?.overlay) history.back();
  else replace(link);
}

export function scrollToTop() {
  pending = {};
  scrollTo(0, 0);
}

/** @param {'page' | 'record'} part Its content is now on show. */
export function restoreScroll(part) {
  const top = pending[part];
  delete pending[part];
  if (top !== undefined) (part === 'page' ? window : recordBody).scrollTo(0, top);
}

/** @param {() => void} moved Is called after Back or Forward. */
export function wireNavigation(moved) {
  history.scrollRestoration = 'manual';
  document.addEventListener('scroll', () => {
    clearTimeout(timer);
    timer = setTimeout(saveScroll, SAVE_MS);
  }, true);
  addEventListener('pagehide', () => remember(LAST_SCROLL, JSON.stringify(position())));
  addEventListener('popstate', () => {
    clearTimeout(timer);
    pending = { ...history.state?.scroll };
    moved();
  });
}
