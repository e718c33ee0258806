// Turns a state into searches, and their replies into one answer.

/** @import { Collection, Count, Hit, Question } from './api.js' */
/** @import { State } from './state.js' */
import { MAX_LIMIT, search } from './api.js';
import { fieldsOf } from './fields.js';
import { PAGE_SIZE } from './state.js';

/**
 * @typedef {object} Answer
 * @property {Collection} collection
 * @property {Question} question
 * @property {string} [corrected] What was searched in place of the question's q.
 * @property {number} total
 * @property {Hit[]} hits
 * @property {string} [cursor]
 * @property {Map<string, Count[]>} counts
 * @property {number[]} missing Shards that any part of the answer lacks.
 * @property {number} tookMs
 */

/**
 * A record needs every chosen tag, but only one of an enum's chosen values. A
 * field that the collection lacks stays in, so that the server names it.
 * @param {Collection} collection
 * @param {State} state
 * @param {string} [except]
 */
function filterOf(collection, state, except) {
  return [...state.chosen].filter(([name]) => name !== except).flatMap(([name, values]) => {
    const quoted = values.map((value) => `'${value.replaceAll("'", "''")}'`);
    const isTags = collection.fields.some((field) => field.name === name && field.type === 'tags');
    return isTags ? quoted.map((tag) => `${name} = ${tag}`) : `${name} in (${quoted.join(',')})`;
  }).join(' and ');
}

/** @param {number[]} shards */
function distinct(shards) {
  return [...new Set(shards)].sort((a, b) => a - b);
}

/**
 * @param {Collection} collection
 * @param {State} state
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function ask(collection, state, signal) {
  const { q, match, sort } = state;
  const question = { q, match, sort, filter: filterOf(collection, state) };
  // A filtered enum is counted without its own condition, or its other values could not be added.
  const fields = fieldsOf(collection, 'enum', 'tags');
  const apart = fields.filter((field) => field.type === 'enum' && state.chosen.has(field.name));
  const facets = fields.filter((field) => !apart.includes(field)).map((field) => field.name).join(',');
  const replies = await Promise.all([
    search(collection, { ...question, limit: Math.min(state.shown, MAX_LIMIT), highlight: true, facets, facet_limit: MAX_LIMIT }, signal),
    ...apart.map(({ name }) =>
      search(collection, { q, match, filter: filterOf(collection, state, name), limit: 0, facets: name, facet_limit: MAX_LIMIT }, signal)),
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
    tookMs: reply.took_ms,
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
