// The /v1 routes and the shapes of their replies.

/**
 * @typedef {{name: string, type: string, order?: string[]}} Field
 * @typedef {{name: string, key: string, records: number, fields: Field[]}} Collection
 * @typedef {{value: string, count: number}} Count
 * @typedef {{text: string, match?: boolean}[]} Fragment
 * @typedef {{id: number, record: Record<string, unknown>, highlights?: Record<string, Fragment[]>}} Hit
 * @typedef {{collection: string, shard: number, state: string, lag_ms: number, detail?: string}} Shard
 * @typedef {{q: string, filter: string, match: string, sort: string}} Question
 *
 * @typedef {object} Reply
 * @property {number} total
 * @property {Hit[]} hits
 * @property {Record<string, Count[]>} [facets]
 * @property {string} [next_cursor]
 * @property {string} [corrected_q]
 * @property {number[]} missing_shards
 * @property {number} took_ms
 */

/** The most records, and the most values of a facet, that one reply may hold. */
export const MAX_LIMIT = 1000;

/** An answer other than 200. Any other failure means that the node was not reached. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Rejects once the signal is aborted, even if the reply has arrived, so no
 * caller ever sees the answer to a question that it has withdrawn.
 * @param {string} url
 * @param {AbortSignal} signal
 */
async function get(url, signal) {
  const response = await fetch(url, { signal, cache: 'no-store' });
  if (!response.ok) {
    // A proxy's error is not JSON.
    const body = await response.json().catch(() => null);
    throw new Refusal(response.status, body?.error?.message ?? `HTTP ${response.status}`);
  }
  const body = await response.json();
  signal.throwIfAborted();
  return body;
}

/**
 * @param {Collection} collection
 * @param {string} route
 * @param {Record<string, string | number | boolean>} parameters Empty ones are left out.
 */
function address(collection, route, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== '');
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `/v1/collections/${encodeURIComponent(collection.name)}/${route}?${query}`;
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Collection[]>}
 */
export async function collections(signal) {
  return (await get('/v1/collections', signal)).collections;
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Shard[]>}
 */
export async function shards(signal) {
  return (await get('/v1/cluster', signal)).shards;
}

/**
 * @param {Collection} collection
 * @param {Record<string, string | number | boolean>} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<Reply>} It may lack shards, which the caller must say.
 */
export function search(collection, parameters, signal) {
  return get(address(collection, 'search', { ...parameters, allow_partial: true }), signal);
}

/**
 * @param {Collection} collection
 * @param {string} q
 * @param {AbortSignal} signal
 * @returns {Promise<{suggestions: Count[], missing_shards: number[]}>}
 */
export function suggest(collection, q, signal) {
  return get(address(collection, 'suggest', { q, limit: 7, allow_partial: true }), signal);
}

/**
 * @param {Collection} collection
 * @param {Question} question
 */
export function exportAddress(collection, question) {
  return address(collection, 'export', { ...question, format: 'csv' });
}
