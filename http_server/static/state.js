// What the page shows, and its form in the URL. People keep and share these
// links, so the parameters' names must not change.

/**
 * @typedef {object} State Never changed in place. An empty text is the default.
 * @property {string} collection
 * @property {string} q
 * @property {string} match
 * @property {string} sort
 * @property {string} ignore The words that were struck out of a vacancy, with commas between.
 * @property {string} lang
 * @property {string} record The key of the record whose detail is open.
 * @property {Map<string, string[]>} chosen Each filtered field's values, at least one. A number's or a time's are a range and NO_VALUE.
 * @property {number} shown How many results to list.
 *
 * @typedef {object} Controls What the parts of the page may ask of it.
 * @property {() => State} state
 * @property {(changes: Partial<State>) => void} change Searches anew, as one step of the history.
 * @property {(field: string, values: string[]) => void} choose Replaces a field's chosen values.
 * @property {(key: string) => void} view Opens a record's detail, or with no key closes it.
 * @property {(field: string, value: string) => Promise<boolean>} finds Whether adding this value would find records that have it.
 * @property {(open: boolean) => void} sheet Is told when the filters' sheet opens or closes.
 * @property {() => void} retry
 * @property {(key: string) => void} unlock Starts again with a key or a token.
 */

export const PAGE_SIZE = 20;

/** Among a field's chosen values, it stands for the records that have none. */
export const NO_VALUE = '';

const TEXTS = /** @type {const} */ (['collection', 'q', 'match', 'sort', 'ignore', 'lang', 'record']);

/** Keeps a field named `sort` apart from the parameter: `f.city=北京&f.city=上海`. */
const FIELD_PREFIX = 'f.';

/**
 * @param {string} search A URL's query.
 * @returns {State}
 */
export function readState(search) {
  const parameters = new URLSearchParams(search);
  const shown = Math.max(PAGE_SIZE, parseInt(parameters.get('shown') ?? '') || 0);
  const state = { collection: '', q: '', match: '', sort: '', ignore: '', lang: '', record: '', chosen: new Map(), shown };
  for (const name of TEXTS) state[name] = parameters.get(name) ?? '';
  for (const name of parameters.keys()) {
    if (name.startsWith(FIELD_PREFIX)) state.chosen.set(name.slice(FIELD_PREFIX.length), [...new Set(parameters.getAll(name))]);
  }
  return state;
}

/** @param {State} state */
export function linkTo(state) {
  const parameters = new URLSearchParams();
  for (const name of TEXTS) if (state[name]) parameters.set(name, state[name]);
  for (const [field, values] of state.chosen) for (const value of values) parameters.append(FIELD_PREFIX + field, value);
  if (state.shown > PAGE_SIZE) parameters.set('shown', String(state.shown));
  const query = String(parameters);
  return location.pathname + (query && `?${query}`);
}

/**
 * @param {State} state
 * @param {string} field
 * @param {string[]} values
 */
export function chosenWith(state, field, values) {
  const chosen = new Map(state.chosen).set(field, values);
  if (!values.length) chosen.delete(field);
  return chosen;
}

/**
 * Returns the least of the values if they are all of an order from there up.
 * @param {string[]} values
 * @param {string[]} [order]
 */
export function floorOf(values, order = []) {
  const top = order.slice(-values.length);
  return values.length > 1 && top.length === values.length && top.every((value) => values.includes(value)) ? top[0] : undefined;
}

/** @param {string} text */
export function hasSeveralLines(text) {
  return /[\n\r\u2028\u2029]/.test(text.trim());
}

/** @param {State} state Whether its query was pasted, and so does not fit the box. */
export function isPasted({ q, match }) {
  return match === 'any' && hasSeveralLines(q);
}

/** @param {State} state */
export function isBlank(state) {
  return !state.q.trim() && !state.chosen.size;
}
