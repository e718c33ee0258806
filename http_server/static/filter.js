// Writes the chosen values as the API's filter.

/** @import { Collection, Field, Question } from './api.js' */
/** @import { State } from './state.js' */
import { quote } from './api.js';
import { readBounds } from './bounds.js';
import { fieldNamed, isRanged } from './fields.js';
import { NO_VALUE } from './state.js';

/**
 * @param {Field} field
 * @param {string[]} values
 */
function rangeCondition({ name, rows }, values) {
  const bounds = values.filter((value) => value !== NO_VALUE).map(readBounds).flatMap(({ from, to, open }) =>
    [from && `${name} >= ${quote(from)}`, to && `${name} ${open ? '<' : '<='} ${quote(to)}`].filter(Boolean)).join(' and ');
  // One member of a list must meet both bounds.
  const within = rows && bounds ? `${rows} has (${bounds})` : bounds;
  if (!values.includes(NO_VALUE)) return within;
  return within ? `(${within} or ${name} is null)` : `${name} is null`;
}

/**
 * A record needs every chosen tag, but only one of an enum's chosen values. A
 * field that the collection lacks stays in, so that the server names it.
 * @param {Collection} collection
 * @param {State['chosen']} chosen
 * @param {string} [except]
 */
export function filterOf(collection, chosen, except) {
  return [...chosen].filter(([name]) => name !== except).flatMap(([name, values]) => {
    const field = fieldNamed(collection, name);
    if (field.type === 'tags') return values.map((tag) => `${name} = ${quote(tag)}`);
    return isRanged(field) ? rangeCondition(field, values) : `${name} in (${values.map(quote).join(',')})`;
  }).filter(Boolean).join(' and ');
}

/**
 * @param {Collection} collection
 * @param {State} state
 * @returns {Question}
 */
export function questionOf(collection, { q, match, sort, ignore, chosen }) {
  return { q, match, sort, ignore, filter: filterOf(collection, chosen) };
}

/**
 * Returns the fields whose range leaves out records that have no value.
 * @param {Collection} collection
 * @param {State['chosen']} chosen
 */
export function strictRanges(collection, chosen) {
  return [...chosen].filter(([name, values]) => isRanged(fieldNamed(collection, name)) && !values.includes(NO_VALUE) && rangeCondition(fieldNamed(collection, name), values))
    .map(([name]) => name);
}

/**
 * Returns the choices with every range letting in the records that have no value.
 * @param {Collection} collection
 * @param {State['chosen']} chosen
 */
export function withValueless(collection, chosen) {
  const strict = strictRanges(collection, chosen);
  return new Map([...chosen].map(([name, values]) => [name, strict.includes(name) ? [...values, NO_VALUE] : values]));
}
