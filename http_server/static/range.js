// The facet of a number or a time: a histogram to click, and two bounds to type.

/** @import { Field, Spread } from './api.js' */
/** @import { Bounds } from './bounds.js' */
/** @import { Controls } from './state.js' */
import { addDays, compare, readBounds, readNumber, spoken, writeBounds } from './bounds.js';
import { button, el } from './dom.js';
import { labelOf } from './fields.js';
import { Histogram, overlaps } from './histogram.js';
import { NO_VALUE } from './state.js';
import { words } from './words.js';

export class RangeFacet {
  #field;
  #controls;
  #histogram;
  #from;
  #to;
  #toSign = el('span', { ariaHidden: 'true' });
  #apply = el('button', { className: 'button primary', hidden: true }, words().apply);
  #note = el('p', { className: 'note' }, words().noValues);
  #clear;
  /** @type {string | undefined} The range that the inputs were filled from. Until it changes, what is typed in them stays. */
  #filledFrom;

  /**
   * @param {Field} field
   * @param {Controls} controls
   */
  constructor(field, controls) {
    this.#field = field;
    this.#controls = controls;
    this.#histogram = new Histogram(field, (bar) => this.#chooseBar(bar));
    // A number input would round what passes 2^53, and a phone's decimal keys have no minus.
    const input = (/** @type {string} */ name) =>
      el('input', field.type === 'time' ? { name, type: 'date', max: '9999-12-30' } : { name, autocomplete: 'off', enterKeyHint: 'done' });
    this.#from = input('from');
    this.#to = input('to');
    const form = el('form', { className: `bounds ${field.type}` },
      el('div', {}, el('span', { ariaHidden: 'true' }, '≥'), this.#from), el('div', {}, this.#toSign, this.#to), this.#apply);
    form.oninput = () => this.#edited(true);
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#chooseTyped();
    };
    this.#clear = button(words().clear, () => {
      this.element.focus();
      controls.choose(field.name, []);
    }, 'link clear');
    this.element = el('section', { className: 'facet', role: 'group', ariaLabel: labelOf(field), tabIndex: -1 },
      el('h2', {}, labelOf(field)), this.#clear, this.#histogram.element, this.#note, form);
    this.element.dataset.field = field.name;
  }

  /** @param {Spread} spread Counted without this field's own range. */
  show({ min, max, histogram }) {
    const [range = ''] = this.#values;
    this.#histogram.show(histogram, this.#chosen, this.element);
    this.#note.hidden = histogram.length > 0;
    this.#clear.hidden = !this.#controls.state().chosen.has(this.#field.name);
    this.#from.placeholder = `${words().least} ${min ?? ''}`;
    this.#to.placeholder = `${words().greatest} ${max ?? ''}`;
    if (range !== this.#filledFrom) this.#fill();
    this.#filledFrom = range;
  }

  get #values() {
    return this.#controls.state().chosen.get(this.#field.name)?.filter((value) => value !== NO_VALUE) ?? [];
  }

  /** @param {string[]} range It lets in records with no value if the range before it did. */
  #choose(range) {
    const lenient = range.length > 0 && this.#values.length > 0 && this.#controls.state().chosen.get(this.#field.name)?.includes(NO_VALUE);
    this.#controls.choose(this.#field.name, lenient ? [...range, NO_VALUE] : range);
  }

  get #chosen() {
    return readBounds(this.#values[0]);
  }

  #fill() {
    const { from, to } = spoken(this.#field, this.#chosen);
    const length = this.#field.type === 'time' ? 'yyyy-mm-dd'.length : Infinity;
    this.#from.value = this.#from.defaultValue = from.slice(0, length);
    this.#to.value = this.#to.defaultValue = to.slice(0, length);
    this.#edited(false);
  }

  /** @param {boolean} pending Whether something typed is not yet applied. */
  #edited(pending) {
    if (!pending && document.activeElement === this.#apply) this.element.focus();
    this.#apply.hidden = !pending;
    const open = this.#field.type === 'number' && this.#chosen.open && this.#to.value === this.#to.defaultValue;
    const label = labelOf(this.#field);
    this.#toSign.textContent = open ? '<' : '≤';
    this.#from.ariaLabel = words().from(label);
    this.#to.ariaLabel = open ? words().below(label) : words().upTo(label);
    for (const input of [this.#from, this.#to]) input.setCustomValidity('');
  }

  /**
   * A bar outside the range widens it, one inside narrows it to that bar, and the only chosen one ends it.
   * @param {Bounds} bar
   */
  #chooseBar(bar) {
    const chosen = this.#chosen;
    let values = writeBounds(bar);
    if (values[0] === this.#values[0]) values = [];
    else if (this.#values.length && !overlaps(this.#field, bar, chosen)) {
      const before = chosen.from && compare(this.#field, bar.from, chosen.from) < 0;
      values = writeBounds(before ? { ...chosen, from: bar.from } : { ...bar, from: chosen.from });
    }
    this.#choose(values);
  }

  /** A bound that was not edited stays as it is, with its hour or its `<`. */
  #chooseTyped() {
    const isTime = this.#field.type === 'time';
    const [from, to] = [this.#from, this.#to].map(({ value }) => (isTime ? value : readNumber(value)));
    if (from === undefined) return refuse(this.#from, words().notANumber);
    if (to === undefined) return refuse(this.#to, words().notANumber);
    if (from && to && compare(this.#field, from, to) > 0) return refuse(this.#to, words().reversed);
    const bounds = this.#chosen;
    if (from !== this.#from.defaultValue) bounds.from = from;
    if (to !== this.#to.defaultValue) Object.assign(bounds, { to: isTime && to ? addDays(to, 1) : to, open: isTime });
    this.#choose(writeBounds(bounds));
    this.#filledFrom = this.#values[0] ?? '';
    this.#fill();
  }
}

/**
 * @param {HTMLInputElement} input
 * @param {string} reason
 */
function refuse(input, reason) {
  input.setCustomValidity(reason);
  input.reportValidity();
}
