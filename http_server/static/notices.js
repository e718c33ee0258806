// What the page says beside or in place of results. Each notice offers a next step.

/** @import { Answer } from './answer.js' */
/** @import { Collection } from './api.js' */
/** @import { Controls } from './state.js' */
import { Refusal } from './api.js';
import { button, byId, el, refill } from './dom.js';
import { explain, isMistake, titleOfFailure } from './failures.js';
import { fieldNamed, fieldsOf, isProfiles, labelOf } from './fields.js';
import { strictRanges, withValueless } from './filter.js';
import { lockedPanel, panel } from './panels.js';
import { isBlank } from './state.js';
import { figure, words } from './words.js';

const main = byId('main', HTMLElement);
const welcome = byId('welcome', HTMLElement);
const alerts = byId('alerts', HTMLElement);
const notices = byId('notices', HTMLElement);

const POPULAR_TAGS = 14;

/**
 * @param {Controls} controls
 * @param {string} collection
 */
function startOver(controls, collection = controls.state().collection) {
  return button(words().startOver, () => controls.change({ collection, q: '', match: '', sort: '', ignore: '', chosen: new Map() }));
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
  if (isBlank(state)) return panel('nothing', words().noRecords, [el('p', {}, words().noRecordsHelp)], [button(words().retry, controls.retry)]);
  return panel('nothing', words().nothing, [el('p', {}, words().nothingHelp)], [
    state.chosen.size > 0 && button(words().clearFilters, () => controls.change({ chosen: new Map() })),
    state.q.trim() !== '' && state.match !== 'any' && button(words().tryAny, () => controls.change({ match: 'any' })),
    startOver(controls),
  ]);
}

/**
 * @param {Answer} answer
 * @param {Controls} controls
 */
function leftOut({ collection, chosen, valueless }, controls) {
  const labels = strictRanges(collection, chosen).map((name) => labelOf(fieldNamed(collection, name)));
  return el('p', { className: 'valueless' }, el('span', {}, words().valueless(valueless, labels)), ' ',
    button(words().includeValueless, () => controls.change({ chosen: withValueless(collection, controls.state().chosen) }), 'link'));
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
    missing.length > 0 && panel('missing warning', words().missing, [el('p', {}, words().missingHelp(missing.join(', ')))], [button(words().retry, controls.retry)]),
  ], main);
  refill(notices, [
    corrected !== undefined && el('p', { className: 'corrected' }, words().correctedTo,
      button(corrected, () => controls.change({ q: corrected }), 'link'), ' ', el('span', {}, words().correctedFrom(question.q.trim()))),
    answer.valueless > 0 && leftOut(answer, controls),
    // The matches may all be on a missing shard.
    !total && !missing.length && nothingFound(controls),
  ], main);
}

/**
 * @param {unknown} error
 * @param {Collection} collection
 * @param {Controls} controls
 */
function searchFailure(error, collection, controls) {
  const status = error instanceof Refusal ? error.status : 0;
  const action = isMistake(error) ? startOver(controls, status === 404 ? '' : undefined) : button(words().retry, controls.retry, 'button primary');
  return panel('error', titleOfFailure(error), explain(error, collection), [action]);
}

/** @param {HTMLElement} [notice] Stands in place of all others. */
export function clearNotices(notice) {
  refill(welcome, [], main);
  welcome.hidden = true;
  refill(notices, [], main);
  refill(alerts, [notice], main);
}

/**
 * @param {unknown} error
 * @param {Collection} collection
 * @param {Controls} controls
 */
export function showError(error, collection, controls) {
  const notice = lockedPanel(error, controls) ?? searchFailure(error, collection, controls);
  clearNotices(notice);
  // The rest of a query that is being typed must not land in the key.
  if (document.activeElement?.id !== 'q') notice.querySelector('input')?.focus();
}
