// A bar for each day, which a click narrows the results to.

/** @import { Overview } from './logs-answer.js' */
/** @import { Controls } from './logs-state.js' */
import { byId, el, fill, refill } from './dom.js';
import { DAY_MS, dayAfter } from './logs-answer.js';
import { logWords } from './logs-words.js';

const section = byId('days', HTMLElement);

/** Past this span the days without a match get no room, for one wrong clock can put an entry in 1970. */
const MAX_SPAN_DAYS = 400;

/** @param {string[]} days In order, and at least one. */
function withGaps(days) {
  const [first, last] = [days[0], days[days.length - 1]];
  if (!(Date.parse(last) - Date.parse(first) <= MAX_SPAN_DAYS * DAY_MS)) return days;
  const all = [first];
  while (all[all.length - 1] < last) all.push(dayAfter(all[all.length - 1]));
  return all;
}

/**
 * @param {Overview | undefined} overview
 * @param {Controls} controls
 */
export function showDays(overview, controls) {
  const main = byId('main', HTMLElement);
  const counts = new Map(overview?.days.map(({ day, count }) => [day, count]));
  const missing = new Set(overview?.missing.map(({ day }) => day));
  const known = [...new Set([...counts.keys(), ...missing])].sort();
  section.hidden = !known.length;
  if (section.hidden) return refill(section, [], main);

  const days = withGaps(known);
  const chosen = controls.state().day;
  const highest = Math.max(1, ...counts.values());
  const describe = (/** @type {string} */ day) => (missing.has(day) ? logWords().dayUnread(day) : logWords().dayHas(day, counts.get(day) ?? 0));
  const pointed = el('b');
  const point = (day = chosen) => fill(pointed, days.includes(day) && describe(day));
  const bars = days.map((day) => {
    const count = counts.get(day) ?? 0;
    const empty = !count && !missing.has(day);
    const bar = el('button', {
      type: 'button',
      value: day,
      className: missing.has(day) ? 'unread' : empty ? 'empty' : '',
      disabled: empty,
      ariaLabel: describe(day),
      ariaPressed: String(day === chosen),
      onclick: () => controls.change({ day: day === chosen ? '' : day }),
      onpointerenter: () => point(day),
      onpointerleave: () => point(),
      onfocus: () => point(day),
      onblur: () => point(),
    });
    bar.style.setProperty('--share', String(count / highest));
    return bar;
  });
  point();
  const scrolled = section.firstElementChild?.scrollLeft ?? 0;
  const row = el('div', { className: 'bars' }, ...bars);
  refill(section, [row, el('p', { className: 'axis', ariaHidden: 'true' }, el('span', {}, days[0]), pointed, el('span', {}, days.at(-1)))], main);
  row.scrollLeft = scrolled;
}
