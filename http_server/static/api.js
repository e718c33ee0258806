// The /v1 routes and the shapes of their replies.

import { isDocuments } from './fields.js';
import { keyHeaders } from './key.js';

/**
 * @typedef {{name: string, type: string, order?: string[], label?: string, weight?: number, time_zone?: string, ofDocuments?: boolean}} Field
 * @typedef {{name: string, key: string, records: number, fields: Field[]}} Collection
 * @typedef {{value: string, count: number}} Count
 * @typedef {number | string} Exact A number or a time, whose String is just what the server wrote.
 * @typedef {{from: Exact, to: Exact, count: number}} Bar
 * @typedef {{min: Exact | null, max: Exact | null, count: number, histogram: Bar[]}} Spread
 * @typedef {{text: string, match?: boolean}[]} Fragment
 * @typedef {{id: Exact, record: Record<string, unknown>, highlights?: Record<string, Fragment[]>}} Hit
 * @typedef {{collection: string, shard: number, state: string, lag_ms: number, detail?: string}} Shard
 * @typedef {{q: string, filter: string, match: string, sort: string}} Question
 *
 * @typedef {object} Reply
 * @property {number} total
 * @property {Hit[]} hits
 * @property {Record<string, Count[] | Spread>} [facets]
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

/** What keeps the page from searching, though the node answers. */
export class Obstacle extends Error {
  /** @param {'oldBrowser' | 'noCollections'} reason */
  constructor(reason) {
    super(reason);
    this.reason = reason;
  }
}

/**
 * A reviver that leaves a number as its text wherever a double would change it.
 * @param {string} _name
 * @param {unknown} value
 * @param {{source?: string}} [context] Older browsers give none.
 */
function keepExact(_name, value, context) {
  if (typeof value !== 'number') return value;
  if (context?.source) return context.source === String(value) ? value : context.source;
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) throw new Obstacle('oldBrowser');
  return value;
}

/**
 * Rejects once the signal is aborted, even if the reply has arrived, so no
 * caller ever sees the answer to a question that it has withdrawn.
 * @param {string} url
 * @param {AbortSignal} signal
 */
async function get(url, signal) {
  const response = await fetch(url, { signal, cache: 'no-store', headers: keyHeaders() });
  if (!response.ok) {
    // A proxy's error is not JSON.
    const body = await response.json().catch(() => null);
    throw new Refusal(response.status, body?.error?.message ?? `HTTP ${response.status}`);
  }
  const body = JSON.parse(await response.text(), keepExact);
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
  /** @type {Collection[]} */
  const listed = (await get('/v1/collections', signal)).collections ?? [];
  for (const field of listed.filter(isDocuments).flatMap(({ fields }) => fields)) field.ofDocuments = true;
  return listed;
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

/** @param {string} value */
export function quote(value) {
  return `'${value.replaceAll("'", "''")}'`;
}

/**
 * Asks the index, not the table, so it works whenever searching does.
 * @param {Collection} collection
 * @param {string} key
 * @param {AbortSignal} signal
 */
export function lookUp(collection, key, signal) {
  return search(collection, { filter: `${collection.key} = ${quote(key)}`, limit: 1 }, signal);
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
 * Rejects if an export would be refused just now.
 * @param {Collection} collection
 * @param {Question} question
 * @param {AbortSignal} signal
 */
export async function checkExport(collection, question, signal) {
  await get(address(collection, 'search', { ...question, limit: 0 }), signal);
}

/**
 * @param {Collection} collection
 * @param {Question} question
 */
export function exportAddress(collection, question) {
  return address(collection, 'export', { ...question, format: 'csv' });
}
