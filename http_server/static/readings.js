// What the node understood of the typed words, as chips that turn into filters, and what those words leave out.

/** @import { Answer } from './answer.js' */
/** @import { Collection, Field, Reading } from './api.js' */
/** @import { Controls } from './state.js' */
import { boundsText, readBounds } from './bounds.js';
import { byId, el, refill } from './dom.js';
import { fieldNamed, isRanged, labelOf } from './fields.js';
import { chosenWith, floorOf } from './state.js';
import { dropExclusion, takeClause } from './terms.js';
import { words } from './words.js';

/**
 * Returns a reading's filter as a field's chosen values.
 * @param {Collection} collection
 * @param {Reading} reading
 */
function choiceOf(collection, { filter }) {
  const [name, op] = filter.split(' ');
  const field = fieldNamed(collection, name);
  const operands = filter.slice(name.length);
  if (isRanged(field)) {
    const [from, to = from] = operands.match(/[\d.]+/g) ?? [''];
    return { field, values: [`${op === '<=' ? '' : from}..${op === '>=' ? '' : to}`] };
  }
  const values = [...operands.matchAll(/'((?:[^']|'')*)'/g)].map(([, value]) => value.replaceAll("''", "'"));
  const { order = [] } = field;
  if (op === '>=') return { field, values: order.slice(order.indexOf(values[0])) };
  return { field, values: op === '<=' ? order.slice(0, order.indexOf(values[0]) + 1) : values };
}

/**
 * @param {Field} field
 * @param {string[]} values
 */
function textOf(field, values) {
  if (isRanged(field)) return boundsText(field, readBounds(values[0]));
  const floor = floorOf(values, field.order);
  return floor ? words().orMore(floor) : values.join(' / ');
}

/**
 * Terms that OR joins make one chip, if all are values of one enum. Any other term in an OR or in brackets cannot become a filter.
 * @param {Answer} answer
 * @param {Reading} reading
 * @param {Controls} controls
 */
function readingChip({ collection, understood, corrected, question }, reading, controls) {
  const { field, values: own } = choiceOf(collection, reading);
  const clause = takeClause(corrected ?? question.q, reading.term);
  const joined = (clause?.terms ?? []).map((term) => understood.filter((other) => other.term === term)
    .map((other) => choiceOf(collection, other)).find((choice) => choice.field.name === field.name)?.values);
  const possible = clause !== undefined && joined.every(Boolean) && (joined.length === 1 || !isRanged(field));
  const values = possible ? [...new Set(joined.flatMap((some) => some ?? []))] : own;
  const text = textOf(field, values);
  return el('button', {
    type: 'button',
    className: 'chip reading',
    value: `${field.name} ${text}`,
    disabled: !possible,
    title: words().asFilter(`${labelOf(field)} ${text}`),
    ariaLabel: words().asFilter(`${labelOf(field)} ${text}`),
    onclick: () => controls.change({ q: clause?.rest, chosen: chosenWith(controls.state(), field.name, values) }),
  }, el('small', {}, labelOf(field)), el('span', {}, text));
}

/**
 * @param {Answer} answer
 * @param {string} excluded
 * @param {Controls} controls
 */
function exclusionChip({ corrected, question }, excluded, controls) {
  const term = excluded.replace(/^(-|NOT\s+)/, '');
  return el('button', {
    type: 'button',
    className: 'chip exclusion',
    value: excluded,
    ariaLabel: words().stopExcluding(term),
    onclick: () => controls.change({ q: dropExclusion(corrected ?? question.q, excluded) }),
  }, el('small', {}, words().without), el('span', {}, term));
}

/**
 * @param {Answer | undefined} answer
 * @param {Controls} controls
 */
export function showReadings(answer, controls) {
  const chips = answer ? [
    ...answer.understood.map((reading) => readingChip(answer, reading, controls)),
    ...answer.excluded.map((excluded) => exclusionChip(answer, excluded, controls)),
  ] : [];
  refill(byId('readings', HTMLElement), [...new Map(chips.map((chip) => [chip.value, chip])).values()], byId('main', HTMLElement));
}
