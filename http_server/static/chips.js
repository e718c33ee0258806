// The chosen filters, each of which a click removes.

/** @import { Collection } from './api.js' */
/** @import { Controls } from './state.js' */
import { boundsText, readBounds } from './bounds.js';
import { button, byId, el, refill } from './dom.js';
import { fieldNamed, isRanged, labelOf } from './fields.js';
import { NO_VALUE, floorOf } from './state.js';
import { words } from './words.js';

/**
 * @param {Collection} collection
 * @param {Controls} controls
 */
export function showChips(collection, controls) {
  const chips = [...controls.state().chosen].flatMap(([name, values]) => {
    const field = fieldNamed(collection, name);
    const chip = (/** @type {string} */ text, /** @type {string[]} */ rest) => el('button', {
      type: 'button',
      className: 'chip',
      value: `${name} ${text}`,
      ariaLabel: words().remove(`${labelOf(field)} ${text}`),
      onclick: () => controls.choose(name, rest),
    }, el('small', {}, labelOf(field)), el('span', {}, text));
    const floor = floorOf(values, field.order);
    if (floor) return chip(words().orMore(floor), []);
    return values.map((value) => {
      const rest = values.filter((other) => other !== value);
      if (value === NO_VALUE) return chip(rest.length ? words().orUnknown : words().unknown, rest);
      // Without its range, "or no value" would mean "only no value".
      return isRanged(field) ? chip(boundsText(field, readBounds(value)), rest.some(Boolean) ? rest : []) : chip(value, rest);
    });
  });
  const clear = chips.length > 1 && button(words().clearFilters, () => controls.change({ chosen: new Map() }), 'link');
  refill(byId('chips', HTMLElement), [...chips, clear], byId('main', HTMLElement));
}
