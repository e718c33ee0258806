// The /v1 routes and the shapes of their replies.

import { isDocuments } from './fields.js';
import { keyHeaders } from './key.js';

/**
 * @typedef {{name: string, type: string, order?: string[], label?: string, weight?: number, time_zone?: string, format?: string, search?: boolean, rows?: string, ofDocuments?: boolean}} Field
 * @typedef {{name: string, key: string, key_columns?: string[], records: number, fields: Field[]}} Collection
 * @typedef {{value: string, count: number}} Count
 * @typedef {number | string} Exact A number or a time, whose String is just what the server wrote.
 * @typedef {{from: Exact, to: Exact, count: number}} Bar
 * @typedef {{min: Exact | null, max: Exact | null, count: number, histogram: Bar[]}} Spread
 * @typedef {{text: string, match?: boolean}[]} Fragment
 * @typedef {{id: Exact | Exact[], record: Record<string, unknown>, cropped?: string[], highlights?: Record<string, Fragment[]>}} Hit
 * @typedef {{collection: string, shard: number, state: string, lag_ms: number, detail?: string}} Shard
 * @typedef {{q: string, filter: string, match: string, sort: string, ignore: string}} Question
 * @typedef {{term: string, filter: string}} Reading
 * @typedef {Record<string, string | number | boolean>} Parameters Empty ones are left out.
 *
 * @typedef {object} Reply
 * @property {number} total
 * @property {Hit[]} hits
 * @property {Record<string, Count[] | Spread>} [facets]
 * @property {string} [next_cursor]
 * @property {string} [corrected_q]
 * @property {Reading[]} [understood]
 * @property {string[]} [excluded]
 * @property {string[]} [ranked_by]
 * @property {number[]} missing_shards
 * @property {number[]} [behind_shards]
 * @property {number} took_ms
 */

/** The most records, and the most values of a facet, that one reply may hold. */
export const MAX_LIMIT = 1000;

/** The most searches in one request. */
const MAX_SEARCHES = 20;

/** @type {Record<string, number>} One of several searches has a code, but no status of its own. */
const STATUS = {
  unauthorized: 401, forbidden: 403, unknown_collection: 404, too_large: 413, overloaded: 429, internal: 500, missing_shards: 503, timed_out: 504,
};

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
 * @param {object} [sent] Is posted as JSON.
 */
export async function request(url, signal, sent, method = sent ? 'POST' : 'GET') {
  const response = await fetch(url, { signal, method, body: sent && JSON.stringify(sent), cache: 'no-store', headers: keyHeaders() });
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
 * @param {object} [sent]
 */
export async function get(url, signal, sent) {
  const body = parseExactly(await (await request(url, signal, sent)).text());
  signal.throwIfAborted();
  return body;
}

/** @param {Parameters} parameters */
function given(parameters) {
  return Object.entries(parameters).filter(([, value]) => value !== '');
}

/**
 * @param {string} path
 * @param {Parameters} parameters
 */
export function linkWith(path, parameters) {
  const query = String(new URLSearchParams(given(parameters).map(([name, value]) => [name, String(value)])));
  return path + (query && `?${query}`);
}

/**
 * @param {Collection} collection
 * @param {string} route
 * @param {Parameters} parameters
 */
function address(collection, route, parameters) {
  return linkWith(`/v1/collections/${encodeURIComponent(collection.name)}/${route}`, parameters);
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
 * Rejects if any of the searches fails.
 * @param {Collection} collection
 * @param {Parameters[]} searches
 * @param {AbortSignal} signal
 * @returns {Promise<Reply[]>} They may lack shards, which the caller must say.
 */
export async function searchAll(collection, searches, signal) {
  const all = searches.map((parameters) => ({ ...Object.fromEntries(given(parameters)), collection: collection.name, allow_partial: true }));
  const batches = [];
  while (all.length) batches.push(get('/v1/search', signal, { searches: all.splice(0, MAX_SEARCHES) }));
  const results = (await Promise.all(batches)).flatMap((batch) => batch.results);
  const error = results.find((result) => result.error)?.error;
  if (error) throw new Refusal(STATUS[error.code] ?? 400, error.code, error.message);
  return results;
}

/**
 * @param {Collection} collection
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 */
export async function search(collection, parameters, signal) {
  return (await searchAll(collection, [parameters], signal))[0];
}

/** @param {string} value */
export function quote(value) {
  return `'${value.replaceAll("'", "''")}'`;
}

/**
 * @param {Collection} collection
 * @param {{q: string, limit: number, match?: string, filter?: string}} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<{suggestions: Count[], missing_shards: number[]}>}
 */
export function suggest(collection, parameters, signal) {
  return get(address(collection, 'suggest', { ...parameters, allow_partial: true }), signal);
}

/**
 * Rejects unless the whole file arrives. It streams into a blob, which the browser keeps outside the page.
 * @param {Response} response
 * @param {string} type
 * @param {AbortSignal} signal
 * @param {(bytes: number) => void} progress
 */
export async function receive({ body }, type, signal, progress) {
  let bytes = 0;
  const counted = body?.pipeThrough(new TransformStream({
    transform(chunk, out) {
      bytes += chunk.length;
      progress(bytes);
      out.enqueue(chunk);
    },
  }));
  const file = await new Response(counted, { headers: { 'Content-Type': type } }).blob();
  signal.throwIfAborted();
  return file;
}

/**
 * @param {Collection} collection
 * @param {Question} question
 * @param {AbortSignal} signal
 * @param {(bytes: number) => void} progress
 * @returns {Promise<{file: Blob, behind: string}>} Behind lists the shards that may lack recent changes.
 */
export async function exportCSV(collection, question, signal, progress) {
  const response = await request(address(collection, 'export', { ...question, format: 'csv' }), signal);
  return { file: await receive(response, 'text/csv', signal, progress), behind: response.headers.get('X-Behind-Shards') ?? '' };
}
