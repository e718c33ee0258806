// A record's values as text and as elements.

/** @import { Field, Fragment, Hit } from './api.js' */
/** @import { Child } from './dom.js' */
import { el } from './dom.js';
import { readable } from './markup.js';

/**
 * Works on the text alone, so the time stays in the field's zone whatever the browser's.
 * @param {Field} field
 * @param {string} time RFC 3339, or a bare day.
 */
export function timeText(field, time) {
  // The server gives UTC for a time before its zone kept whole minutes, and writes London's winter the same way.
  const utc = time.endsWith('Z') && !Number.isNaN(Date.parse(time)) &&
    !/GMT(\+00:00)?$/.test(new Date(time).toLocaleString('en', { timeZone: field.time_zone, timeZoneName: 'longOffset' }));
  const clock = time.replace(/(Z|[-+]\d\d:\d\d)$/, '').replace('T', ' ').replace(/( \d\d:\d\d):00$/, '$1');
  return utc ? `${clock} UTC` : clock.replace(/ 00:00$/, '');
}

/**
 * Returns a field's tags, the known members of its list, or its one value, or nothing if it is unknown.
 * @param {Hit} hit
 * @param {Field} field
 */
export function valuesOf({ record }, field) {
  const stored = [record[field.name]].flat();
  return field.type === 'key' ? [stored.join(', ')] : shown(field, stored);
}

/**
 * Returns the known ones of some stored values as text.
 * @param {Field} field
 * @param {unknown[]} stored
 */
export function shown(field, stored) {
  const values = stored.map((value) => String(value ?? '')).filter(Boolean);
  if (field.format === 'html') return values.map(readable).filter(Boolean);
  return field.type === 'time' ? values.map((time) => timeText(field, time)) : values;
}

/**
 * Returns a hit's key as a filter takes it.
 * @param {Hit} hit
 */
export function keyOf({ id }) {
  return Array.isArray(id) ? JSON.stringify(id) : String(id);
}

/**
 * @param {Hit} hit
 * @param {Field} field
 */
export function fragmentsOf({ highlights = {} }, { name }) {
  return Object.hasOwn(highlights, name) ? highlights[name] : [];
}

/** @param {Fragment} fragment */
export function textOf(fragment) {
  return fragment.map((piece) => piece.text).join('');
}

/**
 * Whether the hit holds only the start of this text.
 * @param {Hit} hit
 * @param {Field} field
 */
export function isCropped({ cropped = [] }, { name }) {
  return cropped.includes(name);
}

/**
 * Returns one node, for a long text has more pieces than a call takes arguments.
 * @param {Fragment} fragment
 * @param {number} [length] Where to cut it short.
 */
export function pieces(fragment, length = Infinity) {
  const nodes = new DocumentFragment();
  let left = length;
  for (const { text, match } of fragment) {
    if (left <= 0) break;
    nodes.append(match ? el('mark', {}, text.slice(0, left)) : text.slice(0, left));
    left -= text.length;
  }
  return nodes;
}

/**
 * Returns a value, or the start of a text, with its matches marked.
 * @param {Hit} hit
 * @param {Field} field
 * @param {string} value
 */
export function marked(hit, field, value) {
  const placed = fragmentsOf(hit, field)
    // The passages of a list are of any of its members.
    .filter((fragment) => (field.type === 'text' && (!field.rows || value.includes(textOf(fragment)))) || textOf(fragment) === value)
    .map((fragment) => ({ fragment, start: textOf(fragment).startsWith(value) ? 0 : value.indexOf(textOf(fragment)) }))
    .sort((a, b) => a.start - b.start);
  /** @type {Child[]} */
  const children = [];
  let end = 0;
  for (const { fragment, start } of placed) {
    if (start < end) continue;
    children.push(value.slice(end, start), pieces(fragment, value.length - start));
    end = start + textOf(fragment).length;
  }
  return [...children, value.slice(end)];
}

/**
 * Is marked, inside a link if the value is a whole web address.
 * @param {Hit} hit
 * @param {Field} field
 * @param {string} value
 */
export function linked(hit, field, value) {
  const children = marked(hit, field, value);
  if (isCropped(hit, field)) return [...children, '…'];
  return isAddress(value) ? [el('a', { href: value, target: '_blank', rel: 'noopener noreferrer' }, ...children)] : children;
}

/**
 * Whether the whole value is a web address. No other scheme may become a link.
 * @param {string} value
 */
export function isAddress(value) {
  return /^https?:\/\/[^\s/]\S*$/i.test(value);
}
