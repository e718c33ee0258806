// A link may spell a field or a value in any way that a filter takes. These find the spelling that the facets use.

/** @import { Collection, Count, Field, Spread } from './api.js' */
/** @import { State } from './state.js' */
import { quote, search, suggest } from './api.js';
import { fieldNamed } from './fields.js';
import { NO_VALUE } from './state.js';

/** So many of the longest tag are still a request that the node takes. */
const MAX_SUGGESTIONS = 100;

/**
 * Folds as the node does, but for traditional characters, whose table only the node has.
 * @param {string} text
 */
export const plain = (text) => text.normalize('NFKD').replace(/(?<=\p{Script=Latin})\p{Mn}+|\p{Default_Ignorable_Code_Point}/gu, '').normalize().toLowerCase().trim();

/** @param {string} text Is the same for any two spellings of a tag. */
const outline = (text) => plain(text).replace(/\p{Script=Han}/gu, '字');

/**
 * @param {Collection} collection
 * @param {State['chosen']} chosen
 */
export function withOwnNames(collection, chosen) {
  /** @type {State['chosen']} */
  const named = new Map();
  for (const [given, values] of chosen) {
    const name = collection.fields.find((field) => field.name.toLowerCase() === given.toLowerCase())?.name ?? given;
    named.set(name, [...new Set([...named.get(name) ?? [], ...values])]);
  }
  return named;
}

/**
 * Only the node knows an enum's aliases and suffix, so this asks what the records with the value call it.
 * @param {Collection} collection
 * @param {Field} field
 * @param {string} value
 * @param {AbortSignal} signal
 */
async function enumSpelling(collection, field, value, signal) {
  const { facets } = await search(collection, { filter: `${field.name} = ${quote(value)}`, facets: field.name, limit: 0 }, signal);
  const counts = facets?.[field.name];
  return (Array.isArray(counts) && counts[0]?.value) || value;
}

/**
 * @param {Collection} collection
 * @param {string[]} shared The tags that every result has. The chosen tag is one of them.
 * @param {string} tag
 * @param {AbortSignal} signal
 */
async function tagSpelling(collection, shared, tag, signal) {
  const alike = shared.filter((other) => outline(other) === outline(tag));
  const same = alike.find((other) => plain(other) === plain(tag));
  if (same !== undefined || alike.length < 2) return same ?? alike[0] ?? tag;
  // Each suggestion contains the folded tag, so one of the same length is that tag.
  const { suggestions } = await suggest(collection, { q: tag, limit: MAX_SUGGESTIONS }, signal);
  return alike.find((other) => suggestions.some(({ value }) => plain(value) === plain(other))) ?? tag;
}

/**
 * Returns the same choices, spelled as the counts spell them.
 * @param {Collection} collection
 * @param {State['chosen']} chosen
 * @param {Map<string, Count[] | Spread>} counts
 * @param {number} total
 * @param {AbortSignal} signal
 */
export async function respell(collection, chosen, counts, total, signal) {
  const respelled = new Map(chosen);
  for (const [name, values] of chosen) {
    const [field, counted] = [fieldNamed(collection, name), counts.get(name)];
    if (!Array.isArray(counted)) continue;
    const shared = counted.filter(({ count }) => count === total).map(({ value }) => value);
    const spellings = await Promise.all(values.map((value) => {
      if (value === NO_VALUE || field.order?.includes(value) || counted.some((count) => count.value === value)) return value;
      return field.type === 'tags' ? tagSpelling(collection, shared, value, signal) : enumSpelling(collection, field, value, signal);
    }));
    respelled.set(name, [...new Set(spellings)]);
  }
  return respelled;
}
