// The download of every match. The node makes the file in the background, so it outlasts a reload.

/** @import { Child } from './dom.js' */
/** @import { Answer } from './logs-answer.js' */
/** @import { Download } from './logs-api.js' */
/** @import { Controls } from './logs-state.js' */
import { Refusal, receive, request } from './api.js';
import { button, byId, el, refill } from './dom.js';
import { currentKey } from './key.js';
import * as api from './logs-api.js';
import { logWords } from './logs-words.js';
import { failurePanel, panel } from './panels.js';
import { save } from './save.js';
import { recall, remember } from './storage.js';
import { figure, words } from './words.js';

/** @typedef {{stream: string, id: string}} Job */

const trigger = byId('download', HTMLButtonElement);

const POLL_MS = 500;
/** Names the tab's job in its storage. */
const JOB = 'bole-download';

/** @param {Child} [notice] */
function say(notice) {
  refill(byId('downloading', HTMLElement), [notice], trigger);
}

/** @param {number} bytes */
function size(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${figure(Math.round(bytes / 1e5) / 10)} MB`;
}

/** @param {unknown} error */
function isGone(error) {
  return error instanceof Refusal && error.status === 404;
}

/** Follows one job at a time. */
export class Downloader {
  /** @type {Job | undefined} */
  #job = JSON.parse(recall(JOB) || 'null') ?? undefined;
  /** The one step that may still change the panel. */
  #step = new AbortController();
  /** Whether a job is starting, running or being saved, so that another must wait. */
  #busy = false;
  /** @type {Answer | undefined} */
  #offered;
  #controls;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    trigger.onclick = () => {
      if (this.#offered && !this.#busy) this.#start(this.#offered);
    };
  }

  /** @param {Answer} [answer] What is on show. A file is never partial, so one that lacks a day is not offered. */
  offer(answer) {
    this.#offered = answer?.total && !answer.missing.length ? answer : undefined;
    this.#setBusy(this.#busy);
  }

  /** Shows the tab's job, if it has one, after a reload or a change of the language or the key. */
  resume() {
    if (this.#job) this.#follow(this.#job);
    else if (!this.#busy) say();
  }

  /** @param {boolean} busy */
  #setBusy(busy) {
    this.#busy = busy;
    trigger.ariaDisabled = String(busy || !this.#offered);
  }

  /** @param {Job} [job] */
  #keep(job) {
    this.#job = job;
    remember(JOB, job ? JSON.stringify(job) : '');
  }

  /**
   * Withdraws the step before it, and offers to try again if it fails.
   * @param {(signal: AbortSignal) => Promise<void>} step
   */
  async #run(step) {
    this.#step.abort();
    const { signal } = this.#step = new AbortController();
    this.#setBusy(true);
    try {
      await step(signal);
    } catch (error) {
      if (signal.aborted) return;
      const notice = failurePanel(error, logWords().downloadFailed, () => this.#run(step), this.#controls);
      notice.lastElementChild?.append(button(words().close, () => {
        this.#keep();
        say();
      }));
      say(notice);
    }
    if (!signal.aborted) this.#setBusy(false);
  }

  /** @param {Answer} answer */
  #start({ stream, selection }) {
    const last = this.#job;
    this.#keep();
    this.#run(async (signal) => {
      say(panel('progress', logWords().preparing, [el('progress', { ariaLabel: logWords().preparing })], []));
      // A stream keeps only so many files, and the page is about to forget this one. If it stays, it expires.
      if (last) await api.deleteDownload(last.stream, last.id, signal).catch(() => {});
      const job = { stream, id: await api.startDownload(stream, selection, signal) };
      this.#keep(job);
      this.#follow(job);
    });
  }

  /** @param {Job} job */
  #follow(job) {
    this.#run(async (signal) => {
      const bar = el('progress', { ariaLabel: logWords().preparing });
      const done = el('p', { ariaLive: 'off' }, '\u00a0');
      say(panel('progress', logWords().preparing, [el('p', {}, logWords().preparingHelp), bar, done], [button(words().cancel, () => this.#remove(job))]));
      for (;;) {
        const download = await api.download(job.stream, job.id, signal);
        if (download.state !== 'running') return this.#ended(job, download);
        if (download.days) bar.value = download.days_done / download.days;
        done.textContent = logWords().prepared(download.days_done, download.days, download.entries);
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    });
  }

  /**
   * @param {Job} job
   * @param {Download} download
   */
  #ended(job, { state, error, entries, file_bytes: bytes }) {
    if (state !== 'done') {
      say(panel('error', logWords().downloadFailed, [el('p', { className: 'detail', lang: 'en' }, error)], [button(words().close, () => this.#remove(job))]));
      return;
    }
    const name = `${job.stream}.log.gz`;
    // A link lets the browser write straight to the disk, but can carry no key.
    const saver = currentKey()
      ? button(logWords().save, () => this.#fetchFile(job, name, bytes), 'button primary')
      : el('a', { className: 'button primary', href: api.fileAddress(job.stream, job.id), download: name }, logWords().save);
    say(panel('progress ready', logWords().ready, [el('p', {}, logWords().readyHelp(name, entries, size(bytes)))], [saver, button(logWords().discard, () => this.#remove(job))]));
  }

  /**
   * @param {Job} job
   * @param {string} name
   * @param {number} bytes
   */
  #fetchFile(job, name, bytes) {
    this.#run(async (signal) => {
      const bar = el('progress', { max: bytes, value: 0, ariaLabel: logWords().receiving });
      say(panel('progress', logWords().receiving, [el('p', {}, words().exportingHelp), bar], [button(words().cancel, () => this.#follow(job))]));
      const response = await request(api.fileAddress(job.stream, job.id), signal);
      save(await receive(response, 'application/gzip', signal, (received) => { bar.value = received; }), name);
      this.#follow(job);
    });
  }

  /** @param {Job} job */
  #remove(job) {
    this.#run(async (signal) => {
      await api.deleteDownload(job.stream, job.id, signal).catch((error) => {
        if (!isGone(error)) throw error;
      });
      this.#keep();
      say();
    });
  }
}
