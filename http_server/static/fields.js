// The order in which the page shows a collection's fields.

/** @import { Collection } from './api.js' */

/** What a recruiter asks first. Other fields follow in the schema's order. */
const FIRST = ['city', 'degree', 'gender'];

/**
 * @param {Collection} collection
 * @param {...string} types
 */
export function fieldsOf(collection, ...types) {
  const rank = (/** @type {string} */ name) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  return collection.fields.filter((field) => types.includes(field.type)).sort((a, b) => rank(a.name) - rank(b.name));
}
