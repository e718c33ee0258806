// Finds, completes and removes the terms of a typed query.

const QUOTES = '"“”„「」『』〝〞';
const SEPARATORS = String.raw`\s,;、|，；｜`;
/** An optional minus, then a quotation that may still be open, or a bare term. */
const TERM = new RegExp(`(-?)(?:[${QUOTES}]([^${QUOTES}]*)[${QUOTES}]?|([^${SEPARATORS}${QUOTES}]+))`, 'g');

/** @typedef {{text: string, start: number, end: number}} Term */

/**
 * @param {string} query
 * @param {number} caret
 * @returns {Term | undefined}
 */
export function termAt(query, caret) {
  for (const { 0: whole, 2: quotation, 3: bare, index } of query.matchAll(TERM)) {
    const end = index + whole.length;
    if (caret <= index || caret > end) continue;
    const text = quotation ?? bare;
    if (!text.trim() || ['OR', 'AND', 'NOT', '-'].includes(bare)) return undefined;
    return { text, start: index, end };
  }
  return undefined;
}

/** @param {string} query */
export function withoutExclusions(query) {
  return query.replace(/(^|\s)NOT\s+/g, '$1-').replace(TERM, (whole, minus) => (minus ? '' : whole));
}

/**
 * The node completes a query's last term. So one from the middle is asked about at the end, and put back.
 * @param {string} query
 * @param {Term} term
 * @returns {{q: string, place: (value: string) => {query: string, caret: number}} | undefined} Nothing if to move the term would change the meaning.
 */
export function completion(query, { start, end }) {
  const [before, after] = [query.slice(0, start), query.slice(end).trim()];
  const whole = (/** @type {string} */ value) => ({ query: `${value} `, caret: value.length + 1 });
  if (!after) return { q: query, place: whole };
  if (/\b(OR|AND|NOT)\b|[()（）]/.test(query)) return undefined;
  const others = `${before}${after} `.normalize('NFKC').trimStart();
  return {
    q: others + query.slice(start, end),
    place(value) {
      if (!value.startsWith(others)) return whole(value);
      const head = `${before}${value.slice(others.length)} `;
      return { query: head + after, caret: head.length };
    },
  };
}

/**
 * Returns the terms that OR joins to one, itself included, and the query without them.
 * @param {string} query
 * @param {string} typed A term as the node names it.
 * @returns {{terms: string[], rest: string} | undefined} Nothing if it stands only in brackets, or after NOT.
 */
export function takeClause(query, typed) {
  const text = query.normalize('NFKC').replace(/\p{Default_Ignorable_Code_Point}/gu, '');
  const all = [...text.matchAll(TERM)].map(({ 0: word, index }) => ({ word, start: index, end: index + word.length }));
  const outside = (/** @type {number} */ at) => text.slice(0, at).split('(').length <= text.slice(0, at).split(')').length;
  const at = all.findIndex(({ word, start }, i) => word === typed && outside(start) && all[i - 1]?.word !== 'NOT');
  if (at < 0) return undefined;
  let [first, last] = [at, at];
  while (first > 1 && all[first - 1].word === 'OR') first -= 2;
  while (last < all.length - 2 && all[last + 1].word === 'OR') last += 2;
  return {
    terms: all.slice(first, last + 1).filter((_, i) => i % 2 === 0).map(({ word }) => word),
    rest: without(text, all[first].start, all[last].end),
  };
}

/**
 * Returns the query without an exclusion, as the node names it.
 * @param {string} query
 * @param {string} excluded
 */
export function dropExclusion(query, excluded) {
  const text = query.normalize('NFKC').replace(/\p{Default_Ignorable_Code_Point}/gu, '');
  const edge = new RegExp(`^$|[${SEPARATORS}${QUOTES}()]`);
  for (let at = text.indexOf(excluded); at >= 0; at = text.indexOf(excluded, at + 1)) {
    const end = at + excluded.length;
    if (edge.test(text.charAt(at - 1)) && (edge.test(text.charAt(end)) || edge.test(text.charAt(end - 1)))) return without(text, at, end);
  }
  return query;
}

/**
 * Takes a stretch out of a query, with an operator that would be left without a side.
 * @param {string} text
 * @param {number} start
 * @param {number} end
 */
function without(text, start, end) {
  let [before, after] = [text.slice(0, start).trim(), text.slice(end).trim()];
  if (/^OR\s/.test(after) || !/\s(OR|AND)$/.test(before)) after = after.replace(/^(OR|AND)\s+/, '');
  else before = before.replace(/\s+(OR|AND)$/, '');
  return `${before} ${after}`.trim();
}
