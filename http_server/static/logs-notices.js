// What the page of logs says beside or in place of entries. Each notice offers a next step.

/** @import { Answer } from './logs-answer.js' */
/** @import { Controls } from './logs-state.js' */
import { NoCollections, Refusal } from './api.js';
import { button, byId, el, refill } from './dom.js';
import { explain, isMistake, titleOfFailure } from './failures.js';
import { readState } from './logs-state.js';
import { logWords } from './logs-words.js';
import { lockedPanel, panel } from './panels.js';
import { words } from './words.js';

/** @param {HTMLElement} [notice] */
export function say(notice) {
  refill(byId('alerts', HTMLElement), [notice], byId('main', HTMLElement));
}

/**
 * @param {Controls} controls
 * @param {string} stream
 */
function startOver(controls, stream = controls.state().stream) {
  return button(words().startOver, () => controls.change({ ...readState(''), stream, lang: controls.state().lang }));
}

/** @param {Controls} controls */
function noLogs(controls) {
  return panel('no-logs', logWords().noLogs, [
    el('p', {}, logWords().addFiles),
    el('pre', {}, 'bole logs add -stream app /var/log/app/'),
    el('p', {}, logWords().pushLines),
    el('pre', {}, `curl --data-binary @app.log ${location.origin}/v1/logs/app/entries`),
  ], [button(words().retry, controls.retry)]);
}

/**
 * @param {Answer} answer
 * @param {Controls} controls
 */
export function showNotices({ total, missing }, controls) {
  if (missing.length) {
    const days = missing.map(({ day, error }) => el('li', {}, el('b', {}, day), ' ', el('span', { lang: 'en' }, error)));
    say(panel('missing warning', words().missing, [el('p', {}, logWords().missingHelp), el('ul', {}, ...days)], [button(words().retry, controls.retry)]));
  } else if (total) {
    say();
  } else {
    const tips = logWords().tips.map(([example, meaning]) => el('li', {}, el('code', {}, example), ' ', meaning));
    say(panel('nothing', words().nothing, [el('p', {}, logWords().nothingHelp), el('ul', { className: 'tips' }, ...tips)], [startOver(controls)]));
  }
}

/**
 * @param {unknown} error
 * @param {Controls} controls
 */
function searchFailure(error, controls) {
  if (error instanceof NoCollections) return noLogs(controls);
  const unknown = error instanceof Refusal && error.status === 404;
  const action = isMistake(error) ? startOver(controls, unknown ? '' : undefined) : button(words().retry, controls.retry, 'button primary');
  // The advice on a bad parameter speaks of the search page's controls. Here the node's message says what to mend.
  const typed = error instanceof Refusal && error.status === 400;
  const body = typed ? [el('p', {}, logWords().mend), el('p', { className: 'detail', lang: 'en' }, error.message)] : explain(error);
  return panel('error', titleOfFailure(error), body, [action]);
}

/**
 * @param {unknown} error
 * @param {Controls} controls
 */
export function showError(error, controls) {
  const notice = lockedPanel(error, controls) ?? searchFailure(error, controls);
  say(notice);
  // The rest of a query that is being typed must not land in the key.
  if (document.activeElement?.id !== 'q') notice.querySelector('input')?.focus();
}
