// The words that a vacancy is ranked by, each of which a click strikes out.

/** @import { Answer } from './answer.js' */
/** @import { Controls } from './state.js' */
import { button, byId, el, refill } from './dom.js';
import { isPasted } from './state.js';
import { words } from './words.js';

/** How many words are shown until the rest are asked for. */
const FOLDED = 40;

/**
 * @param {Answer | undefined} answer
 * @param {Controls} controls
 */
export function showVacancy(answer, controls) {
  const state = controls.state();
  const [panel, main] = [byId('vacancy', HTMLElement), byId('main', HTMLElement)];
  const [ranked, struck] = [answer?.rankedBy ?? [], state.ignore.split(',').filter(Boolean)];
  panel.hidden = !isPasted(state) && !ranked.length && !struck.length;
  if (panel.hidden) return refill(panel, [], main);
  const chip = (/** @type {string} */ word) => {
    const isStruck = struck.includes(word);
    return el('button', {
      type: 'button',
      className: isStruck ? 'chip struck' : 'chip',
      value: word,
      ariaLabel: isStruck ? words().restore(word) : words().strike(word),
      onclick: () => controls.change({ ignore: (isStruck ? struck.filter((other) => other !== word) : [...struck, word]).join(',') }),
    }, el('span', {}, word));
  };
  const folded = (/** @type {string} */ name, /** @type {string} */ summary, /** @type {HTMLElement} */ content) =>
    el('details', { className: name, open: panel.querySelector(`details.${name}[open]`) !== null }, el('summary', {}, summary), content);
  refill(panel, [
    el('h2', {}, words().vacancy),
    el('p', {}, words().vacancyHelp, ' ', button(words().clearVacancy, () => controls.change({ q: '', match: '', ignore: '' }), 'link')),
    el('div', { className: 'words' }, ...[...ranked.slice(0, FOLDED), ...struck].map(chip)),
    ranked.length > FOLDED && folded('rest', words().allValues(ranked.length - FOLDED), el('div', { className: 'words' }, ...ranked.slice(FOLDED).map(chip))),
    isPasted(state) && folded('source', words().vacancyText, el('pre', {}, state.q)),
  ], main);
}
