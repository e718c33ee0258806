// One whole record, in a dialog over the results.

/** @import { Collection, Field, Hit, Reply } from './api.js' */
/** @import { Child } from './dom.js' */
/** @import { Controls } from './state.js' */
import { Refusal, quote, search } from './api.js';
import { button, byId, el, fill, refill } from './dom.js';
import { explain, titleOfFailure } from './failures.js';
import { fieldNamed, labelOf } from './fields.js';
import { focusHit } from './hits.js';
import { restoreScroll } from './navigation.js';
import { withoutExclusions } from './terms.js';
import { titleOf } from './title.js';
import { linked, shown, valuesOf } from './values.js';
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

/**
 * Lists the rows of a join, each with its members of the fields that line up.
 * @param {Hit} hit
 * @param {string} join
 * @param {Field[]} fields
 */
function rowsEntry(hit, join, fields) {
  const list = (/** @type {Field} */ field) => [hit.record[field.name] ?? []].flat();
  const member = (/** @type {Field} */ field, /** @type {number} */ row) => shown(field, [list(field)[row]]).map((value) =>
    el('div', { className: field.type !== 'time' && value.length > LONGEST_IN_COLUMN ? 'long' : '' }, el('dt', {}, labelOf(field)), el('dd', {}, ...linked(hit, field, value))));
  const unknown = () => el('span', { className: 'unknown' }, words().unknown);
  const rows = list(fields[0]).map((_, row) => fields.flatMap((field) => member(field, row))).map((known) => el('li', {}, known.length ? el('dl', {}, ...known) : unknown()));
  const element = el('div', { className: 'wide' }, el('dt', {}, join), el('dd', {}, rows.length ? el('ol', { className: 'rows' }, ...rows) : unknown()));
  element.dataset.join = join;
  return element;
}

/**
 * Asks the index, not the table, so it works whenever searching does. A record that does not match the
 * query is asked for by any of its words, so that those are marked, and then by its key alone.
 * @param {Collection} collection
 * @param {string} key
 * @param {{q: string, match: string, ignore: string}} query
 * @param {AbortSignal} signal
 * @returns {Promise<Reply>}
 */
async function lookUp(collection, key, { q, match, ignore }, signal) {
  const only = { filter: `${collection.key} = ${quote(key)}`, limit: 1 };
  for (const query of [{ q, match, ignore }, { q: withoutExclusions(q), match: 'any', ignore }].filter((each) => each.q.trim())) {
    try {
      const reply = await search(collection, { ...only, ...query, highlight: 'whole' }, signal);
      if (reply.hits.length) return reply;
    } catch (error) {
      // A query that is refused, or too slow, must not keep the record from opening.
      if (!(error instanceof Refusal)) throw error;
      break;
    }
  }
  return search(collection, only, signal);
}

export class Detail {
  #dialog = byId('record', HTMLDialogElement);
  #title = byId('record-title', HTMLElement);
  #body = byId('record-body', HTMLElement);
  #asking = new AbortController();
  /** The record on show, or empty. */
  #key = '';
  #controls;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    const dialog = this.#dialog;
    dialog.onclose = () => {
      if (dialog.open) return;
      fill(this.#title);
      fill(this.#body);
      focusHit(this.#key);
      if (controls.state().record) controls.view('');
    };
  }

  close() {
    this.#asking.abort();
    this.#dialog.close();
  }

  /**
   * A record that is on show already stays until its new form arrives.
   * @param {Collection} collection
   * @param {string} key
   * @param {Hit} [listed] Gives the title at once. Its texts are cropped.
   */
  async show(collection, key, listed) {
    this.#asking.abort();
    const { signal } = this.#asking = new AbortController();
    if (!this.#dialog.open || key !== this.#key) {
      fill(this.#title, ...(listed ? titleOf(collection, listed).children : [`${labelOf(fieldNamed(collection, collection.key))} ${key}`]));
      this.#say([el('p', {}, words().loadingRecord)]);
    }
    this.#key = key;
    if (!this.#dialog.open) {
      this.#dialog.showModal();
      this.#body.focus();
    }
    const retry = button(words().retry, () => this.show(collection, key));
    try {
      const { hits: [hit], missing_shards: missing, behind_shards: behind } = await lookUp(collection, key, this.#controls.state(), signal);
      if (hit) this.#draw(collection, hit, behind !== undefined);
      else if (missing.length) this.#say([el('p', {}, words().recordOutOfReach(missing.join(', ')))], retry);
      else if (behind) this.#say([el('p', {}, words().recordNotYet)], retry);
      else this.#say([el('p', {}, words().noSuchRecord)]);
    } catch (error) {
      // The address has a key of another form than the collection's.
      if (error instanceof Refusal && error.code === 'bad_filter') this.#say([el('p', {}, words().noSuchRecord)]);
      else if (!signal.aborted) this.#say([el('h3', {}, titleOfFailure(error)), ...explain(error)], retry);
    }
  }

  /**
   * @param {Child[]} message
   * @param {Child} [action]
   */
  #say(message, action) {
    refill(this.#body, [el('div', { role: 'alert' }, ...message), action], this.#body);
  }

  /**
   * @param {Collection} collection
   * @param {Hit} hit
   * @param {boolean} behind
   */
  #draw(collection, hit, behind) {
    fill(this.#title, ...titleOf(collection, hit).children);
    // The tags of a join's rows are merged, so they line up with nothing.
    const lists = collection.fields.filter(({ rows, type }) => rows && type !== 'tags');
    const entries = collection.fields.flatMap((field) => {
      const aligned = lists.includes(field) ? lists.filter(({ rows }) => rows === field.rows) : [];
      if (!aligned.length) return [entry(hit, field)];
      return aligned[0] === field ? [rowsEntry(hit, field.rows ?? '', aligned)] : [];
    });
    // Short values go first, or a long text would hide them.
    entries.sort((a, b) => Number(a.className === 'wide') - Number(b.className === 'wide'));
    refill(this.#body, [behind && el('p', { className: 'panel warning' }, words().recordBehind), el('dl', {}, ...entries)], this.#body);
    restoreScroll('record');
  }
}
