// The search page's link to the logs, which shows only if there are some that this user may read.

import { linkWith } from './api.js';
import { byId } from './dom.js';
import { isToken } from './key.js';
import { streams } from './logs-api.js';

const link = byId('other-page', HTMLAnchorElement);

export class LogsLink {
  #looking = new AbortController();

  /** @param {string} lang The language that the link asks for. */
  speak(lang) {
    link.href = linkWith('/logs', { lang });
  }

  reset() {
    this.#looking.abort();
    link.hidden = true;
  }

  /** Shows the link if there are streams, and returns whether there are. A failure only costs the link. */
  async look() {
    this.#looking.abort();
    const { signal } = this.#looking = new AbortController();
    const found = !isToken() && (await streams(signal).catch(() => [])).length > 0;
    if (!signal.aborted) link.hidden = !found;
    return found;
  }

  /** Replaces this page in the history, so that Back does not return to it. */
  lead() {
    location.replace(link.href);
  }
}
