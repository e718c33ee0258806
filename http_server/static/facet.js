// One field's values, with counts and bars, to choose from.

/** @import { Count, Field } from './api.js' */
/** @import { Controls } from './state.js' */
import { MAX_LIMIT } from './api.js';
import { button, el, refill } from './dom.js';
import { labelOf } from './fields.js';
import { plain } from './spelling.js';
import { NO_VALUE, floorOf } from './state.js';
import { figure, words } from './words.js';

/** @typedef {{item: HTMLElement, box: HTMLInputElement, bar: HTMLElement, count: HTMLElement}} Row */

/** How many values are listed until more are asked for. */
const FOLDED = 6;

/** A list this short is quicker read than searched. */
const SHORT = 10;

export class Facet {
  /** @type {Count[]} */
  #counts = [];
  #unfolded = false;
  #field;
  #controls;
  /** @type {Map<string, Row>} Kept between answers, so that one which arrives during a click does not undo it. */
  #rows = new Map();
  #floors;
  #finder = el('input', { type: 'search', className: 'finder', autocomplete: 'off', hidden: true });
  #list = el('ul');
  #note = el('p', { className: 'note' });
  #clear;
  #fold;

  /**
   * @param {Field} field
   * @param {Controls} controls
   */
  constructor(field, controls) {
    this.#field = field;
    this.#controls = controls;
    this.#floors = this.#floorButtons();
    const label = labelOf(field);
    this.#finder.placeholder = this.#finder.ariaLabel = words().findValue(label);
    this.#finder.addEventListener('input', (event) => {
      if (!(event instanceof InputEvent && event.isComposing)) this.#draw();
    });
    this.#finder.addEventListener('compositionend', () => this.#draw());
    this.#finder.addEventListener('keydown', (event) => {
      // Safari reports the Enter that ends a composition as 229.
      if (event.key === 'Enter' && !event.isComposing && event.keyCode !== 229) this.#chooseTyped();
    });
    this.#clear = button(words().clear, () => {
      this.element.focus();
      controls.choose(field.name, []);
    }, 'link clear');
    this.#fold = button('', () => {
      this.#unfolded = !this.#unfolded;
      this.#draw();
    }, 'link fold');
    this.element = el('section', { className: 'facet', role: 'group', ariaLabel: label, tabIndex: -1 },
      el('h2', {}, label), this.#clear, el('div', { className: 'floors' }, ...this.#floors),
      this.#finder, this.#list, this.#note, this.#fold);
    this.element.dataset.field = field.name;
  }

  /** @param {Count[]} counts Most common first. */
  show(counts) {
    this.#counts = counts;
    this.#draw();
  }

  get #chosen() {
    return this.#controls.state().chosen.get(this.#field.name) ?? [];
  }

  /** Whether the field may have values beyond those counted. */
  get #cut() {
    return this.#counts.length >= MAX_LIMIT;
  }

  /** @param {string[]} values */
  #choose(values) {
    this.#controls.choose(this.#field.name, [...new Set(values)]);
  }

  /** Takes what is typed if it is a whole value, listed or not, and otherwise the first value listed for it. */
  async #chooseTyped() {
    const typed = this.#finder.value.trim();
    if (!typed) return;
    const first = this.#matching().at(0)?.value;
    let value = this.#counts.find((count) => plain(count.value) === plain(typed))?.value;
    if (value === undefined && (this.#cut || first === undefined)) {
      const whole = await this.#controls.finds(this.#field.name, typed).catch(() => undefined);
      if (this.#finder.value.trim() !== typed) return;
      if (whole === undefined || (!whole && first === undefined)) {
        this.#note.textContent = whole === undefined ? words().failedHelp : words().noSuchValue(typed);
        return;
      }
      if (whole) value = typed;
    }
    value ??= first;
    if (value === undefined) return;
    this.#finder.value = '';
    this.#choose([...this.#chosen, value]);
    this.#draw();
  }

  /** The values that the finder lets through. Chosen ones stay when nothing has them, so they can be unticked. */
  #matching() {
    const { order = [] } = this.#field;
    const rank = (/** @type {string} */ value) => (order.includes(value) ? order.indexOf(value) : order.length);
    const absent = this.#chosen.filter((value) => !this.#counts.some((count) => count.value === value));
    const typed = plain(this.#finder.value);
    return [...this.#counts, ...absent.map((value) => ({ value, count: 0 }))]
      .filter(({ value }) => plain(value).includes(typed))
      .sort((a, b) => rank(a.value) - rank(b.value));
  }

  #draw() {
    const chosen = this.#chosen;
    const finding = this.#finder.value !== '';
    const matching = this.#matching();
    const open = this.#unfolded || finding;
    const listed = matching.filter(({ value }, i) => open || i < FOLDED || chosen.includes(value));
    this.#drawRows(listed);
    for (const floor of this.#floors) floor.ariaPressed = String(floor.value === floorOf(chosen, this.#field.order));
    this.#list.classList.toggle('long', open);
    this.#clear.hidden = !chosen.length;
    this.#finder.hidden = this.#counts.length <= SHORT && !finding && document.activeElement !== this.#finder;
    this.#fold.hidden = finding || matching.length <= FOLDED;
    this.#fold.textContent = this.#unfolded ? words().fewerValues : words().allValues(matching.length);
    this.#fold.ariaExpanded = String(this.#unfolded);
    this.#note.textContent = open && this.#cut ? words().onlyCommonest(MAX_LIMIT) : listed.length ? '' : words().noValues;
  }

  /** An ordered field offers "this or more" for each value between its least and its greatest. */
  #floorButtons() {
    const { order = [] } = this.#field;
    return order.slice(1, -1).map((value) => {
      const onclick = () => this.#choose(floorOf(this.#chosen, order) === value ? [] : order.slice(order.indexOf(value)));
      return el('button', { type: 'button', value, onclick }, words().orMore(value));
    });
  }

  /** @param {string} value One that was not counted. Facets leave out unknown, and every result has a chosen tag. */
  #surelyUnused(value) {
    return !this.#cut && value !== NO_VALUE && (this.#field.type !== 'tags' || !this.#counts.length);
  }

  /** @param {Count[]} listed */
  #drawRows(listed) {
    const most = this.#counts[0]?.count ?? 1;
    this.#rows = new Map(listed.map(({ value, count }) => {
      const row = this.#rows.get(value) ?? this.#newRow(value);
      row.box.checked = this.#chosen.includes(value);
      row.bar.style.setProperty('--share', String(count / most));
      row.count.textContent = count || this.#surelyUnused(value) ? figure(count) : '';
      return [value, row];
    }));
    this.#list.style.setProperty('--digits', String(figure(most).length));
    refill(this.#list, [...this.#rows.values()].map((row) => row.item), this.element);
  }

  /**
   * @param {string} value
   * @returns {Row}
   */
  #newRow(value) {
    const box = el('input', { type: 'checkbox', value });
    box.onchange = () => this.#choose(box.checked ? [...this.#chosen, value] : this.#chosen.filter((other) => other !== value));
    const bar = el('span', { className: 'share' });
    const count = el('span', { className: 'count' });
    const item = el('li', {}, el('label', { title: value }, box, el('span', { className: 'value' }, value || words().unknown), ' ', bar, count));
    return { item, box, bar, count };
  }
}
