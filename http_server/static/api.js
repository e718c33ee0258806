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
 * @typedef {{id: Exact, record: Record<string, unknown>, cropped?: string[], highlights?: Record<string, Fragment[]>}} Hit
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
 * @property {number[]} [behind_shards]
 * @property {number} took_ms
 */

/** The most records, and the most values of a facet, that one reply may hold. */
export const MAX_LIMIT = 1000;

/** An answer other than 200. Any other failure means that the node was not reached. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} code Empty if the answer is not the node's own.
   * @param {string} message
   */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** The node answers, but has nothing to search. */
export class NoCollections extends Error {}

/**
 * Leaves a number as its text wherever a double would change it. Not every browser shows a reviver that text.
 * @param {string} json
 */
function parseExactly(json) {
  let inString = false;
  return JSON.parse(json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' || String(Number(token)) === token ? token : `"${token}"`;
  }));
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 */
async function request(url, signal) {
  const response = await fetch(url, { signal, cache: 'no-store', headers: keyHeaders() });
  if (response.ok) return response;
  // A proxy's error is not JSON.
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.error?.code ?? '', body?.error?.message ?? `HTTP ${response.status}`);
}

/**
 * Rejects once the signal is aborted, even if the reply has arrived, so no
 * caller ever sees the answer to a question that it has withdrawn.
 * @param {string} url
 * @param {AbortSignal} signal
 */
async function get(url, signal) {
  const body = parseExactly(await (await request(url, signal)).text());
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
 * @param {Collection} collection
 * @param {string} q
 * @param {number} limit
 * @param {AbortSignal} signal
 * @returns {Promise<{suggestions: Count[], missing_shards: number[]}>}
 */
export function suggest(collection, q, limit, signal) {
  return get(address(collection, 'suggest', { q, limit, allow_partial: true }), signal);
}

/**
 * Rejects unless the whole file arrives. It streams into a blob, which the browser keeps outside the page.
 * @param {Collection} collection
 * @param {Question} question
 * @param {AbortSignal} signal
 * @param {(bytes: number) => void} progress
 * @returns {Promise<{file: Blob, behind: string}>} Behind lists the shards that may lack recent changes.
 */
export async function exportCSV(collection, question, signal, progress) {
  const { body, headers } = await request(address(collection, 'export', { ...question, format: 'csv' }), signal);
  let bytes = 0;
  const counted = body?.pipeThrough(new TransformStream({
    transform(chunk, out) {
      bytes += chunk.length;
      progress(bytes);
      out.enqueue(chunk);
    },
  }));
  const file = await new Response(counted, { headers: { 'Content-Type': 'text/csv' } }).blob();
  signal.throwIfAborted();
  return { file, behind: headers.get('X-Behind-Shards') ?? '' };
}
