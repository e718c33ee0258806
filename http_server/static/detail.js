// One whole record, in a dialog over the results.

/** @import { Collection, Field, Hit } from './api.js' */
/** @import { Child } from './dom.js' */
/** @import { Controls } from './state.js' */
import { Obstacle, Refusal, lookUp } from './api.js';
import { button, byId, el, fill, refill } from './dom.js';
import { fieldNamed, labelOf } from './fields.js';
import { focusHit } from './hits.js';
import { titleOf } from './title.js';
import { linked, valuesOf } from './values.js';
import { words } from './words.js';

/** A longer value takes the dialog's whole width. */
const LONGEST_IN_COLUMN = 24;

/**
 * @param {Hit} hit
 * @param {Field} field
 */
function entry(hit, field) {
  const values = valuesOf(hit, field);
  const show = (/** @type {string} */ value) => linked(hit, field, value);
  /** @type {Child[]} */
  let content = [el('span', { className: 'unknown' }, words().unknown)];
  if (values.length) content = field.type === 'tags' ? [el('ul', { className: 'tags' }, ...values.map((tag) => el('li', {}, ...show(tag))))] : show(values[0]);
  const wide = field.type === 'tags' || (!['time', 'key'].includes(field.type) && values.join().length > LONGEST_IN_COLUMN);
  const element = el('div', { className: wide ? 'wide' : '' },
    el('dt', {}, labelOf(field), field.time_zone && ` (${field.time_zone})`), el('dd', {}, ...content));
  element.dataset.name = field.name;
  return element;
}

export class Detail {
  #dialog = byId('record', HTMLDialogElement);
  #title = byId('record-title', HTMLElement);
  #body = byId('record-body', HTMLElement);
  #asking = new AbortController();
  /** The record on show, or empty. */
  #key = '';

  /** @param {Controls} controls */
  constructor(controls) {
    const dialog = this.#dialog;
    // Not on click, which also ends a selection dragged out of the dialog.
    dialog.onmousedown = (event) => {
      if (event.target !== dialog) return;
      event.preventDefault();
      dialog.close();
    };
    dialog.onclose = () => {
      if (dialog.open) return;
      focusHit(this.#key);
      if (controls.state().record) controls.view('');
    };
  }

  close() {
    this.#asking.abort();
    this.#dialog.close();
  }

  /**
   * @param {Collection} collection
   * @param {string} key
   * @param {Hit} [listed] Spares a request, and brings its highlights.
   */
  async show(collection, key, listed) {
    this.#asking.abort();
    const { signal } = this.#asking = new AbortController();
    this.#key = key;
    fill(this.#title, `${labelOf(fieldNamed(collection, collection.key))} ${key}`);
    if (listed) this.#draw(collection, listed);
    else this.#say(words().loading);
    if (!this.#dialog.open) {
      this.#dialog.showModal();
      this.#body.scrollTop = 0;
      this.#body.focus();
    }
    if (listed) return;
    const retry = button(words().retry, () => this.show(collection, key));
    try {
      const { hits: [hit], missing_shards: missing } = await lookUp(collection, key, signal);
      if (hit) this.#draw(collection, hit);
      else if (missing.length) this.#say(words().recordOutOfReach(missing.join(', ')), retry);
      else this.#say(words().noSuchRecord);
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Obstacle) this.#say(words()[error.reason].join(' '));
      else this.#say(error instanceof Refusal ? error.message : words().unreachable, retry);
    }
  }

  /**
   * @param {string} text
   * @param {Child} [action]
   */
  #say(text, action) {
    refill(this.#body, [el('p', { role: 'alert' }, text), action], this.#body);
  }

  /**
   * @param {Collection} collection
   * @param {Hit} hit
   */
  #draw(collection, hit) {
    fill(this.#title, ...titleOf(collection, hit).children);
    const entries = collection.fields.map((field) => entry(hit, field));
    // Short values go first, or a long text would hide them.
    entries.sort((a, b) => Number(a.className === 'wide') - Number(b.className === 'wide'));
    refill(this.#body, [el('dl', {}, ...entries)], this.#body);
  }
}
