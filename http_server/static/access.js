// Where a key or a token is entered, changed or forgotten.

/** @import { Controls } from './state.js' */
import { button, byId, el, fill } from './dom.js';
import { currentKey } from './key.js';
import { words } from './words.js';

const dialog = byId('access', HTMLDialogElement);
const opener = byId('change-key', HTMLButtonElement);

/** @param {(key: string) => void} entered */
export function keyForm(entered) {
  // It has no name, so that no way of submitting it can put it in a URL.
  const input = el('input', { type: 'password', required: true, autocomplete: 'off', ariaLabel: words().key, placeholder: words().key });
  const form = el('form', { className: 'key-form' }, input, el('button', { className: 'button primary' }, words().unlock));
  form.onsubmit = (event) => {
    event.preventDefault();
    entered(input.value);
  };
  return form;
}

/** @param {Pick<Controls, 'unlock'>} controls */
export function askForAnotherKey(controls) {
  const use = (/** @type {string} */ key) => {
    dialog.close();
    controls.unlock(key);
  };
  fill(dialog, el('div', {}, el('h2', {}, words().fixed.changeKey), el('p', {}, words().needsKeyHelp), keyForm(use),
    el('div', { className: 'actions' }, button(words().forgetKey, () => use('')), button(words().cancel, () => dialog.close()))));
  dialog.showModal();
}

export function showAccess() {
  opener.hidden = !currentKey();
}

/** @param {Pick<Controls, 'unlock'>} controls */
export function wireAccess(controls) {
  opener.onclick = () => askForAnotherKey(controls);
  addEventListener('popstate', () => dialog.close());
  dialog.onclose = () => {
    if (!dialog.open) fill(dialog);
  };
}
