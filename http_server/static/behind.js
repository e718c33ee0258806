// Says when results may lack recent changes. It asks on a clock of its own, so no search waits for it.

/** @import { Shard } from './api.js' */
import * as api from './api.js';
import { byId } from './dom.js';
import { currentKey } from './key.js';
import { words } from './words.js';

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
  #collection;
  #caughtUp;
  #heard;

  /**
   * @param {() => string} collection Names the collection on show.
   * @param {() => void} caughtUp Must search again: the results on show are still the old ones.
   * @param {(names: Set<string>) => void} heard Is told, each time, which collections have shards.
   */
  constructor(collection, caughtUp, heard) {
    this.#collection = collection;
    this.#caughtUp = caughtUp;
    this.#heard = heard;
    this.#watch();
  }

  /** Shows what was last heard, for the page's present language and collection. */
  show() {
    const behind = this.#behind();
    this.#panel.hidden = !behind.length;
    if (!behind.length) return;
    const worst = behind.reduce((a, b) => (b.lag_ms > a.lag_ms ? b : a));
    say('behind-lag', words().behindBy(behind.map(({ shard }) => shard).join(', '), lagText(worst.lag_ms)));
    say('behind-detail', worst.detail ?? '');
  }

  /** Searches avoid a copy that is behind, so a shard is only as far behind as its best copy. */
  #behind() {
    /** @type {Map<number, Shard>} */
    const best = new Map();
    const lag = (/** @type {Shard} */ copy) => (copy.state === 'ready' ? -1 : copy.lag_ms);
    for (const copy of this.#shards) {
      if (copy.collection !== this.#collection() || !['ready', 'behind'].includes(copy.state)) continue;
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

  async #watch() {
    for (;;) {
      // A hidden tab gets no frames, and so asks nothing.
      await new Promise(requestAnimationFrame);
      const shards = await this.#ask();
      const wasBehind = this.#behind().length > 0;
      this.#shards = shards;
      this.show();
      if (wasBehind && this.#panel.hidden) this.#caughtUp();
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
