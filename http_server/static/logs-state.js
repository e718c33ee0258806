// What the page of logs shows, and its form in the URL. People keep and share
// these links, so the parameters' names must not change.

import { MAX_LIMIT, linkWith } from './api.js';

/**
 * @typedef {object} State Never changed in place. An empty text is the default.
 * @property {string} stream
 * @property {string} q
 * @property {string} regex
 * @property {string} filter
 * @property {string} from
 * @property {string} to
 * @property {string} day The one day of that range whose bar was chosen.
 * @property {string} sort
 * @property {string} lang
 * @property {string} entry The id of the entry whose context is open.
 * @property {number} shown How many entries to list.
 *
 * @typedef {object} Controls What the parts of the page may ask of it.
 * @property {() => State} state
 * @property {(changes: Partial<State>) => void} change Searches anew, as one step of the history.
 * @property {(id: string) => void} view Opens an entry's context, or with no id closes it.
 * @property {() => void} retry
 * @property {(key: string) => void} unlock Starts again with a key.
 */

export const PAGE_SIZE = 50;

/**
 * @param {string} search A URL's query.
 * @returns {State}
 */
export function readState(search) {
  const parameters = new URLSearchParams(search);
  const text = (/** @type {string} */ name) => parameters.get(name) ?? '';
  return {
    stream: text('stream'), q: text('q'), regex: text('regex'), filter: text('filter'), from: text('from'), to: text('to'),
    day: text('day'), sort: text('sort'), lang: text('lang'), entry: text('entry'),
    shown: Math.min(MAX_LIMIT, Math.max(PAGE_SIZE, parseInt(text('shown')) || 0)),
  };
}

/** @param {State} state */
export function linkTo(state) {
  return linkWith(location.pathname, { ...state, shown: state.shown > PAGE_SIZE ? state.shown : '' });
}
