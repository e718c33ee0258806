// Turns a state into searches, and their replies into one answer.

/** @import { Collection, Count, Field, Hit, Question, Spread } from './api.js' */
/** @import { State } from './state.js' */
import { MAX_LIMIT, quote, search } from './api.js';
import { readBounds } from './bounds.js';
import { fieldNamed, isRanged } from './fields.js';
import { PAGE_SIZE } from './state.js';

/**
 * @typedef {object} Answer
 * @property {Collection} collection
 * @property {Question} question
 * @property {string} [corrected] What was searched in place of the question's q.
 * @property {number} total
 * @property {Hit[]} hits
 * @property {string} [cursor]
 * @property {Map<string, Count[] | Spread>} counts
 * @property {number[]} missing Shards that any part of the answer lacks.
 * @property {number} tookMs
 */

/** The most bars that are still wide enough to click. */
const BARS = 24;

/**
 * A record needs every chosen tag, but only one of an enum's chosen values. A
 * field that the collection lacks stays in, so that the server names it.
 * @param {Collection} collection
 * @param {State} state
 * @param {string} [except]
 */
function filterOf(collection, state, except) {
  return [...state.chosen].filter(([name]) => name !== except).flatMap(([name, values]) => {
    const field = fieldNamed(collection, name);
    if (field.type === 'tags') return values.map((tag) => `${name} = ${quote(tag)}`);
    if (!isRanged(field)) return `${name} in (${values.map(quote).join(',')})`;
    return values.map(readBounds).flatMap(({ from, to, open }) =>
      [from && `${name} >= ${quote(from)}`, to && `${name} ${open ? '<' : '<='} ${quote(to)}`].filter(Boolean));
  }).join(' and ');
}

/** @param {number[]} shards */
function distinct(shards) {
  return [...new Set(shards)].sort((a, b) => a - b);
}

/**
 * @param {Collection} collection
 * @param {State} state
 * @param {Field[]} fields Those to count.
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function ask(collection, state, fields, signal) {
  const { q, match, sort } = state;
  const question = { q, match, sort, filter: filterOf(collection, state) };
  // A filtered enum or range is counted without its own condition, or its other values could not be added.
  const apart = fields.filter((field) => field.type !== 'tags' && state.chosen.has(field.name));
  const together = fields.filter((field) => !apart.includes(field));
  // A request has one facet_limit, so lists and histograms cannot share one.
  const [lists, ranges] = [together.filter((field) => !isRanged(field)), together.filter(isRanged)];
  const counting = (/** @type {Field[]} */ group) =>
    ({ facets: group.map(({ name }) => name).join(','), facet_limit: group.some(isRanged) ? BARS : MAX_LIMIT });
  const count = (/** @type {Field[]} */ group, /** @type {string} */ filter) => search(collection, { q, match, filter, limit: 0, ...counting(group) }, signal);
  const replies = await Promise.all([
    search(collection, { ...question, limit: Math.min(state.shown, MAX_LIMIT), highlight: true, ...counting(lists) }, signal),
    ...(ranges.length ? [count(ranges, question.filter)] : []),
    ...apart.map((field) => count([field], filterOf(collection, state, field.name))),
  ]);
  const [reply] = replies;
  return {
    collection,
    question,
    corrected: reply.corrected_q,
    total: reply.total,
    hits: reply.hits,
    cursor: reply.next_cursor,
    counts: new Map(replies.flatMap((each) => Object.entries(each.facets ?? {}))),
    missing: distinct(replies.flatMap((each) => each.missing_shards)),
    tookMs: Number(reply.took_ms),
  };
}

/**
 * Returns the answer with its next page of hits.
 * @param {Answer} answer
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function extend(answer, signal) {
  const { collection, question, cursor = '' } = answer;
  const reply = await search(collection, { ...question, cursor, limit: PAGE_SIZE, highlight: true }, signal);
  return {
    ...answer,
    total: reply.total,
    hits: [...answer.hits, ...reply.hits],
    cursor: reply.next_cursor,
    missing: distinct([...answer.missing, ...reply.missing_shards]),
  };
}
