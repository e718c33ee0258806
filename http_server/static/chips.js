// The chosen filters, each of which a click removes.

/** @import { Collection } from './api.js' */
/** @import { Controls } from './state.js' */
import { button, byId, el, refill } from './dom.js';
import { floorOf } from './state.js';
import { fieldLabel, words } from './words.js';

/**
 * @param {Collection} collection
 * @param {Controls} controls
 */
export function showChips(collection, controls) {
  const chips = [...controls.state().chosen].flatMap(([name, values]) => {
    const chip = (/** @type {string} */ text, /** @type {string[]} */ rest) => el('button', {
      type: 'button',
      className: 'chip',
      value: `${name} ${text}`,
      ariaLabel: words().remove(`${fieldLabel(name)} ${text}`),
      onclick: () => controls.choose(name, rest),
    }, el('small', {}, fieldLabel(name)), el('span', {}, text));
    const floor = floorOf(values, collection.fields.find((field) => field.name === name)?.order);
    return floor ? chip(words().orMore(floor), []) : values.map((value) => chip(value, values.filter((other) => other !== value)));
  });
  const clear = chips.length > 1 && button(words().clearFilters, () => controls.change({ chosen: new Map() }), 'link');
  refill(byId('chips', HTMLElement), [...chips, clear], byId('main', HTMLElement));
}
