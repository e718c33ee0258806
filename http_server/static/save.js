// Hands a file to the browser to save.

import { el } from './dom.js';

/** How long the browser is given to start saving, which may wait for a dialog. */
const SAVE_MS = 10 * 60e3;

/**
 * @param {Blob} file
 * @param {string} name
 */
export function save(file, name) {
  const href = URL.createObjectURL(file);
  el('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVE_MS);
}
