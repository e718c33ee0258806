// A range of numbers or times. Its bounds stay text throughout, so none is ever rounded.

/** @import { Field } from './api.js' */
import { timeText } from './values.js';

/** @typedef {{from: string, to: string, open: boolean}} Bounds An empty one is no bound. Open leaves out `to` itself. */

const DAY = /^\d{4}-\d\d-\d\d$/;
const DECIMAL = /^-?\d+(\.\d+)?$/;

/**
 * Reads a range as links have it: `10..20`, `10..<20`, `10..`, `..20`, or one value.
 * @param {string} [text]
 * @returns {Bounds}
 */
export function readBounds(text = '') {
  const [, from = text, mark, to = text] = text.match(/^(.*?)\.\.(<?)(.*)$/) ?? [];
  return { from, to, open: mark === '<' };
}

/**
 * Returns a field's chosen values for a range: one, or none if it has no bounds.
 * @param {Bounds} bounds
 */
export function writeBounds({ from, to, open }) {
  return from || to ? [`${from}..${open && to ? '<' : ''}${to}`] : [];
}

/**
 * @param {string} day
 * @param {number} days
 */
export function addDays(day, days) {
  return new Date(Date.parse(day) + days * 86400e3).toJSON()?.slice(0, 10) ?? day;
}

/**
 * Returns a bar's edge as a bound. A time keeps its offset unless it is midnight, as some hours come twice.
 * @param {Field} field
 * @param {number | string} edge
 */
export function boundAt(field, edge) {
  const text = String(edge);
  return field.type === 'time' && DAY.test(timeText(field, text)) ? text.slice(0, 10) : text;
}

/**
 * Returns the bounds as people say them, where "before 1 April" is "up to 31 March".
 * @param {Field} field
 * @param {Bounds} bounds
 * @returns {Bounds}
 */
export function spoken(field, bounds) {
  if (field.type !== 'time') return bounds;
  const [from, to] = [bounds.from, bounds.to].map((time) => timeText(field, time));
  if (!DAY.test(to)) return { from, to, open: bounds.open };
  return { from, to: bounds.open ? addDays(to, -1) : `${to} 00:00`, open: false };
}

/**
 * @param {Field} field
 * @param {Bounds} bounds
 */
export function boundsText(field, bounds) {
  const { from, to, open } = spoken(field, bounds);
  if (!to) return `≥ ${from}`;
  if (!from) return `${open ? '<' : '≤'} ${to}`;
  return from === to && !open ? from : `${from} – ${open ? '<' : ''}${to}`;
}

/**
 * Returns less than, just or more than zero. Times compare by the field's clock.
 * @param {Field} field
 * @param {string} a
 * @param {string} b
 */
export function compare(field, a, b) {
  if (field.type === 'time') {
    const [x, y] = [timeText(field, a), timeText(field, b)];
    return Number(x > y) - Number(x < y);
  }
  if (!DECIMAL.test(a) || !DECIMAL.test(b)) return Number(a) - Number(b);
  const [x, y] = [a, b].map((number) => {
    const [whole, fraction = ''] = number.split('.');
    return BigInt(whole + fraction.padEnd(a.length + b.length, '0'));
  });
  return Number(x - y);
}

/**
 * Reads a number as it is typed, in full-width digits or with commas between thousands.
 * @param {string} typed
 * @returns {string | undefined} Empty if nothing is typed, and undefined if it is no number.
 */
export function readNumber(typed) {
  let text = typed.replaceAll('。', '.').replace('−', '-').normalize('NFKC').trim().replace(/^\+(?=.)/, '');
  if (/^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text)) text = text.replaceAll(',', '');
  text = text.replace(/^(-?)\.(?=\d)/, (_, sign) => `${sign}0.`).replace(/(\d)\.$/, '$1');
  return !text || DECIMAL.test(text) ? text : undefined;
}
