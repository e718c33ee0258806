// The dialog with one entry whole, between its neighbours in its source.

/** @import { Context, Entry } from './logs-api.js' */
/** @import { Controls } from './logs-state.js' */
import { button, byId, el, fill, refill } from './dom.js';
import { MAX_CONTEXT, context } from './logs-api.js';
import { foldedText, wholeText } from './logs-text.js';
import { logWords } from './logs-words.js';
import { failurePanel } from './panels.js';
import { words } from './words.js';

const dialog = byId('record', HTMLDialogElement);
const body = byId('record-body', HTMLElement);

/** How many neighbours show on each side until more are asked for. */
const AROUND = 20;

/** @param {Entry} entry */
function fieldList({ time, source, fields }) {
  return el('dl', {}, ...Object.entries({ ...fields, time, source }).map(([name, value]) =>
    el('div', {}, el('dt', {}, name), el('dd', {}, typeof value === 'string' ? value : JSON.stringify(value)))));
}

export class ContextDialog {
  /** The stream and the id on show. */
  #shown = '';
  #loading = new AbortController();
  #controls;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    dialog.onclose = () => {
      if (!dialog.open && this.#shown) controls.view('');
    };
  }

  /**
   * @param {string} stream
   * @param {string} id
   * @param {Entry} [listed] The same entry among the hits, which knows where it matches.
   */
  show(stream, id, listed) {
    if (this.#shown === `${stream}/${id}`) return;
    this.#shown = `${stream}/${id}`;
    fill(body, el('p', {}, words().loadingRecord));
    if (!dialog.open) dialog.showModal();
    this.#load(stream, id, listed, AROUND);
  }

  close() {
    this.#shown = '';
    this.#loading.abort();
    dialog.close();
    fill(body);
  }

  /**
   * @param {string} stream
   * @param {string} id
   * @param {Entry | undefined} listed
   * @param {number} around
   */
  async #load(stream, id, listed, around) {
    this.#loading.abort();
    const { signal } = this.#loading = new AbortController();
    const again = (/** @type {number} */ count) => () => this.#load(stream, id, listed, count);
    try {
      const found = await context(stream, id, around, signal);
      const cut = around < MAX_CONTEXT && [found.before, found.after].some((side) => side?.length === around);
      this.#draw(found, listed, cut && button(logWords().moreContext, again(MAX_CONTEXT)));
    } catch (error) {
      if (!signal.aborted) refill(body, [failurePanel(error, logWords().contextFailed, again(around), this.#controls)], body);
    }
  }

  /**
   * @param {Context} found
   * @param {Entry | undefined} listed
   * @param {HTMLElement | false} more
   */
  #draw({ entry, before, after }, listed, more) {
    const current = el('div', { className: 'current' }, wholeText(listed?.text === entry.text ? listed : entry), fieldList(entry));
    refill(body, [...(before ?? []).map(foldedText), current, ...(after ?? []).map(foldedText), more], body);
    current.scrollIntoView({ block: current.offsetHeight < body.clientHeight ? 'center' : 'start' });
  }
}
