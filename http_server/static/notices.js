// What the page says beside or in place of results. Each notice offers a next step.

/** @import { Answer } from './answer.js' */
/** @import { Child } from './dom.js' */
/** @import { Controls } from './state.js' */
import { Obstacle, Refusal } from './api.js';
import { button, byId, el, refill } from './dom.js';
import { fieldsOf, isProfiles } from './fields.js';
import { currentKey } from './key.js';
import { isBlank } from './state.js';
import { figure, words } from './words.js';

const main = byId('main', HTMLElement);
const welcome = byId('welcome', HTMLElement);
const alerts = byId('alerts', HTMLElement);
const notices = byId('notices', HTMLElement);

const POPULAR_TAGS = 14;

/**
 * @param {string} kind
 * @param {string} title
 * @param {string} help
 * @param {Child[]} actions
 * @param {string} [detail]
 */
function panel(kind, title, help, actions, detail) {
  return el('section', { className: `panel ${kind}` }, el('h2', {}, title), el('p', {}, help),
    detail !== undefined && el('p', { className: 'detail', lang: 'en' }, detail), el('div', { className: 'actions' }, ...actions));
}

/**
 * @param {Controls} controls
 * @param {string} collection
 */
function startOver(controls, collection = controls.state().collection) {
  return button(words().startOver, () => controls.change({ collection, q: '', match: '', sort: '', chosen: new Map() }));
}

/**
 * Is empty without tags to start from, and the records speak for themselves.
 * @param {Answer} answer
 * @param {Controls} controls
 */
function greeting({ collection, counts }, controls) {
  const [field] = fieldsOf(collection, 'tags');
  const counted = counts.get(field?.name);
  if (!Array.isArray(counted) || !counted.length) return [];
  const tags = counted.slice(0, POPULAR_TAGS).map(({ value, count }) =>
    el('button', { type: 'button', value, onclick: () => controls.choose(field.name, [value]) }, value, ' ', el('small', {}, figure(count))));
  const profiles = isProfiles(collection);
  return [
    el('h2', {}, profiles ? words().welcome : words().welcomeTo(collection.name)),
    el('p', {}, profiles ? words().welcomeHelp : words().welcomeToHelp),
    el('div', { className: 'popular' }, ...tags),
    el('ul', { className: 'tips' }, ...words().tips.map(([example, meaning]) => el('li', {}, el('code', {}, example), ' ', meaning))),
  ];
}

/** @param {Controls} controls */
function nothingFound(controls) {
  const state = controls.state();
  if (isBlank(state)) return panel('nothing', words().noRecords, words().noRecordsHelp, [button(words().retry, controls.retry)]);
  return panel('nothing', words().nothing, words().nothingHelp, [
    state.chosen.size > 0 && button(words().clearFilters, () => controls.change({ chosen: new Map() })),
    state.q.trim() !== '' && state.match !== 'any' && button(words().tryAny, () => controls.change({ match: 'any' })),
    startOver(controls),
  ]);
}

/**
 * @param {Answer} answer
 * @param {Controls} controls
 */
export function showNotices(answer, controls) {
  const { total, missing, corrected, question } = answer;
  const greeted = isBlank(controls.state()) ? greeting(answer, controls) : [];
  refill(welcome, greeted, main);
  welcome.hidden = !greeted.length;
  refill(alerts, [
    missing.length > 0 && panel('missing', words().missing, words().missingHelp(missing.join(', ')), [button(words().retry, controls.retry)]),
  ], main);
  refill(notices, [
    corrected !== undefined && el('p', { className: 'corrected' }, words().correctedTo,
      button(corrected, () => controls.change({ q: corrected }), 'link'), ' ', el('span', {}, words().correctedFrom(question.q.trim()))),
    // The matches may all be on a missing shard.
    !total && !missing.length && nothingFound(controls),
  ], main);
}

/**
 * @param {Refusal} refusal
 * @param {Controls} controls
 */
function askForKey(refusal, controls) {
  // It has no name, so that no way of submitting it can put it in a URL.
  const input = el('input', { type: 'password', required: true, autocomplete: 'off', ariaLabel: words().key, placeholder: words().key });
  const form = el('form', {}, input, el('button', { className: 'button primary' }, words().unlock));
  form.onsubmit = (event) => {
    event.preventDefault();
    controls.unlock(input.value);
  };
  const tried = currentKey() !== '';
  return panel('locked', tried ? words().keyRefused : words().needsKey, words().needsKeyHelp, [form], tried ? refusal.message : undefined);
}

/**
 * @param {unknown} error
 * @param {Controls} controls
 */
export function showError(error, controls) {
  const retry = [button(words().retry, controls.retry, 'button primary')];
  let notice = panel('error', words().unreachable, words().failedHelp, retry);
  if (error instanceof Obstacle) {
    const [title, help] = words()[error.reason];
    notice = panel('error', title, help, retry);
  } else if (error instanceof Refusal && (error.status === 401 || (error.status === 403 && currentKey()))) {
    notice = askForKey(error, controls);
  } else if (error instanceof Refusal) {
    notice = [400, 404, 413, 414, 431].includes(error.status)
      ? panel('error', words().refused, words().refusedHelp, [startOver(controls, error.status === 404 ? '' : undefined)], error.message)
      : panel('error', words().failed, words().failedHelp, retry, error.message);
  }
  refill(welcome, [], main);
  welcome.hidden = true;
  refill(notices, [], main);
  refill(alerts, [notice], main);
  // The rest of a query that is being typed must not land in the key.
  if (document.activeElement?.id !== 'q') notice.querySelector('input')?.focus();
}
