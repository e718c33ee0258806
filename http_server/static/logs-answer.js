// Asks for all that the page of logs shows of one state.

/** @import { Day, Entry, MissingDay, Reply, Selection } from './logs-api.js' */
/** @import { State } from './logs-state.js' */
import { MAX_LIMIT } from './api.js';
import { search } from './logs-api.js';
import { PAGE_SIZE } from './logs-state.js';

/**
 * @typedef {object} Overview The days of the whole range, whichever of them is chosen.
 * @property {string} asked Is equal for states that have the same overview.
 * @property {Day[]} days
 * @property {MissingDay[]} missing
 *
 * @typedef {object} Answer
 * @property {string} stream
 * @property {Selection} selection What the hits match: the range, narrowed to the chosen day.
 * @property {string} sort
 * @property {Overview} overview
 * @property {number} total
 * @property {Entry[]} hits
 * @property {MissingDay[]} missing
 * @property {string} cursor Empty after the last hit.
 * @property {number} tookMs
 */

export const DAY_MS = 24 * 3600e3;

/** @param {string} day */
export function dayAfter(day) {
  return new Date(Date.parse(day) + DAY_MS).toISOString().slice(0, 10);
}

/**
 * Returns undefined if the day has no match. The range can only cut the first and the last of the days
 * that match, so its bounds serve for those, and the page need not know the node's time zone.
 * @param {Selection} range
 * @param {Overview} overview
 * @param {string} day
 */
function narrowed(range, overview, day) {
  const days = [...overview.days.filter(({ count }) => count), ...overview.missing].map((each) => each.day).sort();
  if (!days.includes(day)) return undefined;
  return { ...range, from: day === days[0] && range.from || day, to: day === days.at(-1) && range.to || dayAfter(day) };
}

/**
 * @param {State} state
 * @param {Overview | undefined} known Is used again if it fits, so that going from day to day searches only that day.
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function ask({ stream, q, regex, filter, from, to, day, sort, shown }, known, signal) {
  const range = { q, regex, filter, from, to };
  const asked = JSON.stringify([stream, range]);
  const list = (/** @type {Selection} */ selection) => search(stream, { ...selection, sort, limit: Math.min(shown, MAX_LIMIT), highlight: true }, signal);
  /** @type {(reply: Reply) => Overview} */
  const overviewOf = (reply) => ({ asked, days: reply.days ?? [], missing: reply.missing_days });
  /** @type {(selection: Selection, overview: Overview, reply: Reply) => Answer} */
  const answerOf = (selection, overview, reply) => ({
    stream, selection, sort, overview, total: reply.total ?? 0, hits: reply.hits, missing: reply.missing_days, cursor: reply.next_cursor ?? '', tookMs: reply.took_ms,
  });
  if (!day) {
    const reply = await list(range);
    return answerOf(range, overviewOf(reply), reply);
  }
  const overview = known?.asked === asked ? known : overviewOf(await search(stream, { ...range, limit: 0 }, signal));
  const selection = narrowed(range, overview, day);
  return answerOf(selection ?? range, overview, selection ? await list(selection) : { hits: [], missing_days: [], took_ms: 0 });
}

/**
 * Returns the answer with its next page of hits.
 * @param {Answer} answer
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export async function extend(answer, signal) {
  const { stream, selection, sort, cursor } = answer;
  const reply = await search(stream, { ...selection, sort, cursor, limit: PAGE_SIZE, highlight: true, count: false }, signal);
  const missing = new Map([...answer.missing, ...reply.missing_days].map((each) => [each.day, each]));
  return { ...answer, hits: [...answer.hits, ...reply.hits], missing: [...missing.values()], cursor: reply.next_cursor ?? '' };
}
