// The key or token that the page sends. It lasts as long as the tab, and never enters a URL.

import { recall, remember } from './storage.js';

const NAME = 'bole-key';

let key = recall(NAME);

/** Is empty until one is given. */
export function currentKey() {
  return key;
}

/** Whether the key is a JSON Web Token, which reaches one collection and no logs. */
export function isToken() {
  return /^eyJ[\w-]*\.[\w-]+\.[\w-]+$/.test(key);
}

/** @param {string} given */
export function keepKey(given) {
  key = given.trim();
  remember(NAME, key);
}

/** @returns {Record<string, string>} */
export function keyHeaders() {
  // A header takes one character for each byte.
  return key ? { Authorization: `Bearer ${Array.from(new TextEncoder().encode(key), (byte) => String.fromCharCode(byte)).join('')}` } : {};
}
