// The search box and its suggestions, as an ARIA combobox.

/** @import { Count } from './api.js' */
/** @import { Term } from './terms.js' */
import { byId, el, fill } from './dom.js';
import { hasSeveralLines } from './state.js';
import { completion, termAt } from './terms.js';
import { figure } from './words.js';

/** Long enough to skip the keys of a quick burst, too short to feel. */
const PAUSE_MS = 80;

/**
 * @typedef {object} Listener
 * @property {(q: string, done: boolean) => void} search Done means that the person has finished this query.
 * @property {(text: string) => void} paste Is given a paste of several lines, which the box would flatten.
 * @property {(q: string, signal: AbortSignal) => Promise<{suggestions: Count[], missing_shards: number[]}>} suggest
 */

export class Box {
  #input = byId('q', HTMLInputElement);
  #list = byId('suggestions', HTMLUListElement);
  #listener;
  #asking = new AbortController();
  /** Zero unless something typed is waiting to be searched. */
  #timer = 0;
  #composing = false;
  #active = -1;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    const input = this.#input;
    input.addEventListener('compositionstart', () => {
      this.#composing = true;
      this.#stopTimer();
      this.#close();
    });
    // Browsers differ on whether an input event follows this one.
    input.addEventListener('compositionend', () => {
      this.#composing = false;
      this.#typed();
    });
    input.addEventListener('input', () => this.#typed());
    input.addEventListener('paste', (event) => {
      const text = event.clipboardData?.getData('text/plain') ?? '';
      if (!hasSeveralLines(text)) return;
      event.preventDefault();
      this.#stopTimer();
      this.#close();
      listener.paste(text.trim());
    });
    input.addEventListener('keydown', (event) => this.#pressed(event));
    input.addEventListener('blur', () => {
      if (this.#timer) this.#finish();
      this.#close();
    });
    // The box keeps the focus, so that the list is still there for the click.
    this.#list.addEventListener('mousedown', (event) => event.preventDefault());
    byId('search', HTMLFormElement).addEventListener('submit', (event) => {
      event.preventDefault();
      this.#finish();
      // Puts a phone's keyboard away.
      if (matchMedia('(pointer: coarse)').matches) input.blur();
    });
    document.addEventListener('keydown', (event) => {
      const inText = event.target instanceof HTMLInputElement && event.target.type !== 'checkbox';
      if (event.key !== '/' || inText || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      input.focus();
      input.select();
    });
    if (!location.search && matchMedia('(pointer: fine)').matches) input.focus();
  }

  /** @param {string} placeholder */
  hint(placeholder) {
    this.#input.placeholder = placeholder;
  }

  /** @param {string} q */
  show(q) {
    if (this.#input.value === q) return;
    this.#stopTimer();
    this.#close();
    this.#input.value = q;
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = 0;
  }

  #typed() {
    if (this.#composing) return;
    this.#stopTimer();
    this.#asking.abort();
    this.#activate(-1);
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      this.#listener.search(this.#input.value, false);
      this.#suggest();
    }, PAUSE_MS);
  }

  #finish() {
    this.#stopTimer();
    this.#close();
    this.#listener.search(this.#input.value, true);
  }

  /** @param {KeyboardEvent} event */
  #pressed(event) {
    // Safari ends a composition before the key that ends it, which it then reports as 229.
    if (event.isComposing || event.keyCode === 229) return;
    const options = this.#list.querySelectorAll('li');
    if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      // The box itself is one more stop in the cycle.
      const stops = options.length + 1;
      if (options.length) this.#activate((this.#active + 1 + (event.key === 'ArrowDown' ? 1 : stops - 1)) % stops - 1);
      else this.#suggest();
    } else if (event.key === 'Enter' && this.#active >= 0) {
      options[this.#active].click();
    } else if (event.key === 'Escape') {
      // The browser's own Escape would empty the box.
      this.#close();
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @returns {Term | undefined} */
  #term() {
    return termAt(this.#input.value, this.#input.selectionStart ?? 0);
  }

  async #suggest() {
    const term = this.#term();
    if (!term) return this.#close();
    this.#asking.abort();
    const { signal } = this.#asking = new AbortController();
    const asked = completion(this.#input.value, term);
    // The search for the same text reports any failure.
    const reply = asked && await this.#listener.suggest(asked.q, signal).catch(() => undefined);
    if (signal.aborted) return;
    this.#offer(reply?.suggestions.map(({ value, count }) => ({ ...asked?.place(value), count })) ?? [], reply?.missing_shards.length ? '+' : '');
  }

  /**
   * @param {{query?: string, caret?: number, count: number}[]} suggestions
   * @param {string} suffix Follows each count.
   */
  #offer(suggestions, suffix = '') {
    fill(this.#list, ...suggestions.map(({ query = '', caret = 0, count }, i) =>
      el('li', { id: `suggestion-${i}`, role: 'option', onclick: () => this.#accept(query, caret) },
        el('span', {}, query.trim()), ' ', el('small', {}, figure(count) + suffix))));
    this.#list.hidden = !suggestions.length;
    this.#input.ariaExpanded = String(suggestions.length > 0);
    this.#activate(-1);
  }

  #close() {
    this.#asking.abort();
    this.#offer([]);
  }

  /** @param {number} active An option's place, or -1 for none. */
  #activate(active) {
    this.#active = active;
    [...this.#list.children].forEach((option, i) => { option.ariaSelected = String(i === active); });
    if (active < 0) this.#input.removeAttribute('aria-activedescendant');
    else this.#input.setAttribute('aria-activedescendant', this.#list.children[active].id);
  }

  /**
   * @param {string} query
   * @param {number} caret
   */
  #accept(query, caret) {
    this.#input.value = query;
    this.#input.setSelectionRange(caret, caret);
    this.#finish();
  }
}
