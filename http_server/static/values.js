// A record's values as text and as elements.

/** @import { Field, Fragment, Hit } from './api.js' */
/** @import { Child } from './dom.js' */
import { el } from './dom.js';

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
 * Returns a field's tags, or its one value, or nothing if it is unknown.
 * @param {Hit} hit
 * @param {Field} field
 */
export function valuesOf({ record }, field) {
  const values = [record[field.name] ?? ''].flat().map(String).filter(Boolean);
  return field.type === 'time' ? values.map((time) => timeText(field, time)) : values;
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

/** @param {Fragment} fragment */
export function pieces(fragment) {
  return fragment.map((piece) => (piece.match ? el('mark', {}, piece.text) : piece.text));
}

/**
 * Returns a whole value with its matches marked.
 * @param {Hit} hit
 * @param {Field} field
 * @param {string} value
 */
export function marked(hit, field, value) {
  const placed = fragmentsOf(hit, field)
    .filter((fragment) => field.type === 'text' || textOf(fragment) === value)
    .map((fragment) => ({ fragment, start: value.indexOf(textOf(fragment)) }))
    .sort((a, b) => a.start - b.start);
  /** @type {Child[]} */
  const children = [];
  let end = 0;
  for (const { fragment, start } of placed) {
    if (start < end) continue;
    children.push(value.slice(end, start), ...pieces(fragment));
    end = start + textOf(fragment).length;
  }
  return [...children, value.slice(end)];
}

/**
 * Is marked, inside a link if the value is a web address.
 * @param {Hit} hit
 * @param {Field} field
 * @param {string} value
 */
export function linked(hit, field, value) {
  const children = marked(hit, field, value);
  return isAddress(value) ? [el('a', { href: value, target: '_blank', rel: 'noopener noreferrer' }, ...children)] : children;
}

/**
 * Whether the whole value is a web address. No other scheme may become a link.
 * @param {string} value
 */
export function isAddress(value) {
  return /^https?:\/\/[^\s/]\S*$/i.test(value);
}
