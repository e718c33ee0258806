// The export button. A file is saved only once all of it has arrived.

/** @import { Collection, Question } from './api.js' */
/** @import { Child } from './dom.js' */
/** @import { Controls } from './state.js' */
import { Refusal, exportCSV, search } from './api.js';
import { button, byId, el, refill } from './dom.js';
import { questionOf } from './filter.js';
import { failurePanel, panel } from './panels.js';
import { save } from './save.js';
import { figure, words } from './words.js';

const trigger = byId('export', HTMLButtonElement);

/** A quicker export shows no progress. */
const PROGRESS_MS = 400;

/** @param {boolean} offered Whether the results on show are whole, and not empty. */
export function offerExport(offered) {
  trigger.ariaDisabled = String(!offered);
}

/** @param {Child} [notice] */
function say(notice) {
  refill(byId('exporting', HTMLElement), [notice], trigger);
}

export class Export {
  /** @type {AbortController | undefined} */
  #running;
  #controls;
  #collection;

  /**
   * @param {Controls} controls
   * @param {() => Collection} collection The collection on show.
   * @param {() => boolean} searching Whether the results on show are about to be replaced.
   */
  constructor(controls, collection, searching) {
    this.#controls = controls;
    this.#collection = collection;
    trigger.onclick = () => {
      if (collection().key && (searching() || trigger.ariaDisabled !== 'true')) this.#start();
    };
  }

  cancel() {
    this.#running?.abort();
    this.#running = undefined;
    say();
  }

  /** Takes away what was said of an export that has ended. */
  dismiss() {
    if (!this.#running) say();
  }

  /** Exports what is asked for at this moment, whether or not its results have arrived. */
  async #start() {
    if (this.#running) return;
    const { signal } = this.#running = new AbortController();
    const collection = this.#collection();
    const size = el('span', { ariaLive: 'off' });
    say();
    const timer = setTimeout(() => {
      if (!signal.aborted) say(panel('progress', words().exporting, [el('p', {}, words().exportingHelp, ' ', size)], [button(words().cancel, () => this.cancel())]));
    }, PROGRESS_MS);
    const notice = await this.#download(collection, questionOf(collection, this.#controls.state()), signal, (bytes) => {
      size.textContent = `${figure(Math.round(bytes / 1e5) / 10)} MB`;
    }).catch((error) => this.#failure(error));
    clearTimeout(timer);
    if (signal.aborted) return;
    this.#running = undefined;
    say(notice);
    notice?.scrollIntoView({ block: 'nearest' });
  }

  /** @param {unknown} error */
  #failure(error) {
    const retry = () => this.#start();
    if (error instanceof Refusal) return failurePanel(error, words().exportFailed, retry, this.#controls);
    return panel('error', words().exportFailed, [el('p', {}, words().exportBrokeOff)], [button(words().retry, retry)]);
  }

  /**
   * Returns a notice if there is more to say than the file does.
   * @param {Collection} collection
   * @param {Question} question
   * @param {AbortSignal} signal
   * @param {(bytes: number) => void} progress
   */
  async #download(collection, question, signal, progress) {
    // The list shows the results of a corrected query, and an export corrects none.
    const { corrected_q: q = question.q, total, missing_shards: missing } = await search(collection, { ...question, limit: 0 }, signal);
    const close = [button(words().close, () => this.dismiss())];
    if (!total && !missing.length) return panel('warning', words().exportFailed, [el('p', {}, words().nothing)], close);
    const { file, behind } = await exportCSV(collection, { ...question, q }, signal, progress);
    save(file, `${collection.name}.csv`);
    return behind ? panel('warning', words().exportBehind, [el('p', {}, words().exportBehindHelp(behind))], close) : undefined;
  }
}
