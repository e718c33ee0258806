// Turns a state into searches, and their replies into one answer.

/** @import { Collection, Count, Field, Hit, Question, Reading, Reply, Spread } from './api.js' */
/** @import { State } from './state.js' */
import { MAX_LIMIT, search, searchAll } from './api.js';
import { isRanged } from './fields.js';
import { filterOf, questionOf, strictRanges, withValueless } from './filter.js';
import { respell } from './spelling.js';
import { PAGE_SIZE } from './state.js';

/**
 * @typedef {object} Answer
 * @property {Collection} collection
 * @property {Question} question
 * @property {string} [corrected] What was searched in place of the question's q.
 * @property {Reading[]} understood
 * @property {string[]} excluded
 * @property {string[]} rankedBy
 * @property {State['chosen']} chosen The question's choices, spelled as the counts spell them.
 * @property {number} total
 * @property {number} valueless How many more records would match, but have no value for a range.
 * @property {Hit[]} hits
 * @property {string} [cursor]
 * @property {Map<string, Count[] | Spread>} counts
 * @property {number[]} missing Shards that any part of the answer lacks.
 * @property {number[]} behind Shards whose part of the answer may lack recent changes.
 * @property {number} tookMs
 */

/** The most bars that are still wide enough to click. */
const BARS = 24;

/** A card shows less of a text than this, and all but the longest web addresses fit. */
const FOR_CARDS = { highlight: true, crop: 500 };

/** @param {number[]} shards */
export function distinct(shards) {
  return [...new Set(shards)].sort((a, b) => a - b);
}

/**
 * @param {Reply[]} replies
 * @param {Answer} [earlier]
 */
function marksOf(replies, earlier) {
  return {
    missing: distinct([...earlier?.missing ?? [], ...replies.flatMap((each) => each.missing_shards)]),
    behind: distinct([...earlier?.behind ?? [], ...replies.flatMap((each) => each.behind_shards ?? [])]),
  };
}

/**
 * @param {Collection} collection
 * @param {State} state
 * @param {Field[]} fields Those to count.
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function ask(collection, state, fields, signal) {
  const { chosen } = state;
  const question = questionOf(collection, state);
  // A filtered enum or range is counted without its own condition, or its other values could not be added.
  const apart = fields.filter((field) => field.type !== 'tags' && chosen.has(field.name));
  const together = fields.filter((field) => !apart.includes(field));
  // A search has one facet_limit, so lists and histograms cannot share one.
  const [lists, ranges] = [together.filter((field) => !isRanged(field)), together.filter(isRanged)];
  const counting = (/** @type {Field[]} */ group) =>
    ({ facets: group.map(({ name }) => name).join(','), facet_limit: group.some(isRanged) ? BARS : MAX_LIMIT });
  const count = (/** @type {Field[]} */ group, /** @type {string} */ filter) => ({ ...question, sort: '', filter, limit: 0, ...counting(group) });
  const lacking = strictRanges(collection, chosen).map((name) => `${name} is null`).join(' or ');
  const replies = await searchAll(collection, [
    { ...question, limit: Math.min(state.shown, MAX_LIMIT), ...FOR_CARDS, ...counting(lists) },
    ...(ranges.length ? [count(ranges, question.filter)] : []),
    ...apart.map((field) => count([field], filterOf(collection, chosen, field.name))),
    ...(lacking ? [count([], `${filterOf(collection, withValueless(collection, chosen))} and (${lacking})`)] : []),
  ], signal);
  const valueless = lacking ? replies.at(-1) : undefined;
  const [reply] = replies;
  const counts = new Map(replies.flatMap((each) => Object.entries(each.facets ?? {})));
  return {
    collection,
    question,
    corrected: reply.corrected_q,
    understood: reply.understood ?? [],
    excluded: reply.excluded ?? [],
    rankedBy: reply.ranked_by ?? [],
    chosen: await respell(collection, chosen, counts, reply.total, signal),
    total: reply.total,
    valueless: valueless?.total ?? 0,
    hits: reply.hits,
    cursor: reply.next_cursor,
    counts,
    ...marksOf(replies),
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
  const reply = await search(collection, { ...question, cursor, limit: PAGE_SIZE, ...FOR_CARDS }, signal);
  // A record that has changed since may now stand after the cursor.
  const listed = new Set(answer.hits.map(({ id }) => id));
  return {
    ...answer,
    total: reply.total,
    hits: [...answer.hits, ...reply.hits.filter(({ id }) => !listed.has(id))],
    cursor: reply.next_cursor,
    ...marksOf([reply], answer),
  };
}
