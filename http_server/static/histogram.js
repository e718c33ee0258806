// The bars of a number or a time, as a toolbar: one tab stop, with the arrow keys inside it.

/** @import { Bar, Field } from './api.js' */
/** @import { Bounds } from './bounds.js' */
import { boundAt, boundsText, compare } from './bounds.js';
import { el, fill, refill } from './dom.js';
import { labelOf } from './fields.js';
import { timeText } from './values.js';
import { figure, words } from './words.js';

export class Histogram {
  #field;
  #choose;
  #bars = el('div', { className: 'bars', role: 'toolbar' });
  #axis = el('p', { className: 'axis', ariaHidden: 'true' });
  /** @type {Map<string, HTMLButtonElement>} Kept between answers, so that one which arrives during a click does not undo it. */
  #buttons = new Map();
  /** @type {string[]} */
  #ends = [];

  /**
   * @param {Field} field
   * @param {(bar: Bounds) => void} choose
   */
  constructor(field, choose) {
    this.#field = field;
    this.#choose = choose;
    this.#bars.ariaLabel = words().spread(labelOf(field));
    this.#bars.onkeydown = (event) => this.#pressed(event);
    this.element = el('div', {}, this.#bars, this.#axis);
  }

  /**
   * @param {Bar[]} bars
   * @param {Bounds} chosen
   * @param {HTMLElement} fallback Takes the focus from a bar that is gone.
   */
  show(bars, chosen, fallback) {
    const field = this.#field;
    const most = Math.max(1, ...bars.map(({ count }) => count));
    this.#buttons = new Map(bars.map(({ from, to, count }) => {
      const bar = { from: boundAt(field, from), to: boundAt(field, to), open: true };
      const text = boundsText(field, bar);
      const id = `${bar.from} ${bar.to}`;
      const button = this.#buttons.get(id) ?? this.#newButton(id, bar);
      button.ariaLabel = `${text}: ${figure(count)}${words().found(count)}`;
      button.ariaPressed = String(overlaps(field, bar, chosen));
      button.classList.toggle('empty', !count);
      button.style.setProperty('--share', String(count / most));
      return [id, button];
    }));
    const buttons = [...this.#buttons.values()];
    refill(this.#bars, buttons, fallback);
    this.#stopAt(buttons.find((button) => button === document.activeElement) ?? buttons.find((button) => button.ariaPressed === 'true') ?? buttons[0]);
    this.#ends = bars.length ? [bars[0].from, bars[bars.length - 1].to].map((edge) => (field.type === 'time' ? timeText(field, String(edge)) : String(edge))) : [];
    this.#caption();
    this.element.hidden = !bars.length;
  }

  /**
   * @param {string} value
   * @param {Bounds} bar
   */
  #newButton(value, bar) {
    const button = el('button', { type: 'button', value, onclick: () => this.#choose(bar) });
    button.onfocus = button.onblur = button.onmouseenter = button.onmouseleave = () => this.#caption();
    return button;
  }

  /** Names the bar under the pointer or the keyboard, or else the two ends. */
  #caption() {
    const label = this.#bars.querySelector(matchMedia('(hover: hover)').matches ? ':hover, :focus-visible' : ':focus-visible')?.ariaLabel;
    fill(this.#axis, ...(label ? [el('b', {}, label)] : this.#ends.map((end) => el('span', {}, end))));
  }

  /** @param {HTMLButtonElement} [stop] */
  #stopAt(stop) {
    for (const button of this.#buttons.values()) button.tabIndex = button === stop ? 0 : -1;
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    const buttons = [...this.#buttons.values()];
    const at = buttons.findIndex((button) => button === event.target);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: buttons.length - 1 }[event.key];
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (!buttons[next]) return;
    this.#stopAt(buttons[next]);
    buttons[next].focus();
  }
}

/**
 * Whether a chosen range takes in any of a bar. With no bounds, nothing is chosen.
 * @param {Field} field
 * @param {Bounds} bar
 * @param {Bounds} chosen
 */
export function overlaps(field, bar, { from, to, open }) {
  return Boolean(from || to) && (!from || compare(field, from, bar.to) < 0) && (!to || compare(field, bar.from, to) < (open ? 0 : Number.MIN_VALUE));
}
