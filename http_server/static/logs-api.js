// The /v1/logs routes and the shapes of their replies.

/** @import { Fragment, Parameters } from './api.js' */
import { get, linkWith, request } from './api.js';

/**
 * @typedef {{name: string, first_day: string, last_day: string}} Stream
 * @typedef {{q: string, regex: string, filter: string, from: string, to: string}} Selection
 * @typedef {{id: string, time: string, source: string, text: string, truncated?: boolean, fields: Record<string, unknown> | null, highlights?: Record<string, Fragment[]>}} Entry
 * @typedef {{day: string, count: number}} Day
 * @typedef {{day: string, error: string}} MissingDay
 * @typedef {{total?: number, hits: Entry[], days?: Day[], missing_days: MissingDay[], next_cursor?: string, took_ms: number}} Reply
 * @typedef {{entry: Entry, before: Entry[] | null, after: Entry[] | null}} Context
 * @typedef {{id: string, state: string, error?: string, days: number, days_done: number, entries: number, file_bytes: number}} Download
 */

/** The most neighbours that a reply has on each side of an entry. */
export const MAX_CONTEXT = 200;

/** @param {string[]} segments */
function path(...segments) {
  return ['/v1/logs', ...segments.map(encodeURIComponent)].join('/');
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Stream[]>}
 */
export async function streams(signal) {
  return (await get('/v1/logs?sizes=false', signal)).streams ?? [];
}

/**
 * @param {string} stream
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<Reply>} It may lack days, which the caller must say.
 */
export function search(stream, parameters, signal) {
  return get(linkWith(path(stream, 'search'), { ...parameters, allow_partial: true }), signal);
}

/**
 * @param {string} stream
 * @param {string} id
 * @param {number} around
 * @param {AbortSignal} signal
 * @returns {Promise<Context>}
 */
export function context(stream, id, around, signal) {
  return get(linkWith(path(stream, 'entries', id), { context: around }), signal);
}

/**
 * @param {string} stream
 * @param {Selection} selection
 * @param {AbortSignal} signal
 * @returns {Promise<string>} Its id.
 */
export async function startDownload(stream, selection, signal) {
  return (await get(path(stream, 'downloads'), signal, Object.fromEntries(Object.entries(selection).filter(([, value]) => value)))).id;
}

/**
 * @param {string} stream
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Download>}
 */
export function download(stream, id, signal) {
  return get(path(stream, 'downloads', id), signal);
}

/**
 * @param {string} stream
 * @param {string} id
 */
export function fileAddress(stream, id) {
  return path(stream, 'downloads', id, 'file');
}

/**
 * @param {string} stream
 * @param {string} id
 * @param {AbortSignal} signal
 */
export async function deleteDownload(stream, id, signal) {
  await request(path(stream, 'downloads', id), signal, undefined, 'DELETE');
}
