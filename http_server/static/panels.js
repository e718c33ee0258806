// The panels in which both pages give a notice.

/** @import { Child } from './dom.js' */
/** @import { Controls } from './state.js' */
import { askForAnotherKey, keyForm } from './access.js';
import { Refusal } from './api.js';
import { button, el } from './dom.js';
import { explain, needsKey } from './failures.js';
import { currentKey } from './key.js';
import { words } from './words.js';

/**
 * @param {string} kind
 * @param {string} title
 * @param {Child[]} body
 * @param {Child[]} actions
 */
export function panel(kind, title, body, actions) {
  return el('section', { className: `panel ${kind}` }, el('h2', {}, title), ...body, el('div', { className: 'actions' }, ...actions));
}

/**
 * Says that something other than the search failed, while the results stay.
 * @param {unknown} error
 * @param {string} title
 * @param {() => void} retry
 * @param {Pick<Controls, 'unlock'>} controls
 */
export function failurePanel(error, title, retry, controls) {
  const action = needsKey(error) ? button(words().fixed.changeKey, () => askForAnotherKey(controls)) : button(words().retry, retry);
  return panel('error', title, explain(error), [action]);
}

/**
 * Returns a prompt for the key, if that is why a search failed.
 * @param {unknown} error
 * @param {Pick<Controls, 'unlock'>} controls
 */
export function lockedPanel(error, controls) {
  const status = error instanceof Refusal ? error.status : 0;
  if (currentKey() && (needsKey(error) || status === 403)) return panel('locked', words().keyRefused, explain(error), [keyForm(controls.unlock)]);
  if (needsKey(error)) return panel('locked', words().needsKey, [el('p', {}, words().needsKeyHelp)], [keyForm(controls.unlock)]);
  return undefined;
}
