// Says when results may lack recent changes, and searches again once a shard
// that was behind or missing is back. It asks on a clock of its own, so no search waits for it.

/** @import { Answer } from './answer.js' */
/** @import { Shard } from './api.js' */
import { distinct } from './answer.js';
import * as api from './api.js';
import { byId } from './dom.js';
import { currentKey } from './key.js';
import { inChinese, words } from './words.js';

/** As long as a shard may lag before it calls itself behind. */
const PAUSE_MS = 2000;
/** Ends a request that hangs, which would otherwise be the last. */
const TIMEOUT_MS = 15000;

/**
 * Leaves an equal text alone, or a screen reader would say it again and a selection in it would be lost.
 * @param {string} id
 * @param {string} text
 */
function say(id, text) {
  const element = byId(id, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

export class Behind {
  #panel = byId('behind', HTMLElement);
  /** @type {Shard[]} */
  #shards = [];
  /** @type {string | undefined} A key that may not see the cluster's state, as no token may. */
  #refused;
  /** The language for which the reason was folded or unfolded. */
  #language = '';
  #answer;
  #caughtUp;
  #heard;

  /**
   * @param {() => Answer | undefined} answer The answer on show.
   * @param {() => void} caughtUp Must search again: the results on show are still the old ones.
   * @param {(names: Set<string>) => void} heard Is told, each time, which collections have shards.
   */
  constructor(answer, caughtUp, heard) {
    this.#answer = answer;
    this.#caughtUp = caughtUp;
    this.#heard = heard;
    this.#watch();
  }

  /** Names the shards that the answer or the cluster's state calls behind. Only the latter has a lag and a reason. */
  show() {
    const copies = this.#behind();
    const shards = distinct([...this.#answer()?.behind ?? [], ...copies.map(({ shard }) => shard)]).join(', ');
    this.#panel.hidden = !shards;
    if (!shards) return;
    const worst = copies.sort((a, b) => b.lag_ms - a.lag_ms).at(0);
    say('behind-lag', worst ? words().behindBy(shards, lagText(worst.lag_ms)) : words().behind(shards));
    say('behind-detail', worst?.detail ?? '');
    const reason = byId('behind-reason', HTMLDetailsElement);
    reason.hidden = !worst?.detail;
    if (this.#language !== words().code) reason.open = !inChinese();
    this.#language = words().code;
  }

  /** Searches avoid a copy that is behind, so a shard is only as far behind as its best copy. */
  #behind() {
    /** @type {Map<number, Shard>} */
    const best = new Map();
    const lag = (/** @type {Shard} */ copy) => (copy.state === 'ready' ? -1 : copy.lag_ms);
    for (const copy of this.#shards) {
      if (copy.collection !== this.#answer()?.collection.name || !['ready', 'behind'].includes(copy.state)) continue;
      const other = best.get(copy.shard);
      if (!other || lag(copy) < lag(other)) best.set(copy.shard, copy);
    }
    return [...best.values()].filter(({ state }) => state === 'behind');
  }

  /** A failure is no news of the shards, and the next search reports it. */
  async #ask() {
    const key = currentKey();
    if (key === this.#refused) return [];
    try {
      return await api.shards(AbortSignal.timeout(TIMEOUT_MS));
    } catch (error) {
      if (error instanceof api.Refusal && [401, 403].includes(error.status)) this.#refused = key;
      return this.#shards;
    }
  }

  /** Whether a shard that the answer marks would now answer better. It asks by a search, which a token may too. */
  async #recovered() {
    const answer = this.#answer();
    if (!answer || answer.missing.length + answer.behind.length === 0) return false;
    const now = await api.search(answer.collection, { limit: 0 }, AbortSignal.timeout(TIMEOUT_MS)).catch(() => undefined);
    if (!now) return false;
    const answers = (/** @type {number} */ shard) => !now.missing_shards.includes(shard);
    return answer.missing.some(answers) || answer.behind.some((shard) => answers(shard) && !now.behind_shards?.includes(shard));
  }

  async #watch() {
    for (;;) {
      // A hidden tab gets no frames, and so asks nothing.
      await new Promise(requestAnimationFrame);
      const [shards, recovered] = await Promise.all([this.#ask(), this.#recovered()]);
      const wasBehind = this.#behind().length > 0;
      this.#shards = shards;
      this.show();
      if (recovered || (wasBehind && !this.#behind().length)) this.#caughtUp();
      this.#heard(new Set(shards.map(({ collection }) => collection)));
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  }
}

/**
 * Uses the largest unit of which there are two or more.
 * @param {number} ms
 */
function lagText(ms) {
  /** @type {[string, number][]} */
  const units = [['day', 86400e3], ['hour', 3600e3], ['minute', 60e3]];
  const [unit, size] = units.find(([, each]) => ms >= 2 * each) ?? ['second', 1000];
  return Math.max(1, Math.round(ms / size)).toLocaleString(words().code, { style: 'unit', unit, unitDisplay: 'long' });
}
