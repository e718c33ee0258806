// Finds and replaces the term being typed in a query.

const QUOTES = '"“”„「」『』〝〞';
const SEPARATORS = String.raw`\s,;、|，；｜`;
/** An optional minus, then a quotation that may still be open, or a bare term. */
const TERM = new RegExp(`(-?)(?:[${QUOTES}]([^${QUOTES}]*)[${QUOTES}]?|([^${SEPARATORS}${QUOTES}]+))`, 'g');
const NEEDS_QUOTES = new RegExp(`[${SEPARATORS}]|^-|\\*$|^OR$`);

/** @typedef {{text: string, start: number, end: number, quoted: boolean}} Term Its range leaves out a minus. */

/**
 * @param {string} query
 * @param {number} caret
 * @returns {Term | undefined}
 */
export function termAt(query, caret) {
  for (const { 0: whole, 1: minus, 2: quotation, 3: bare, index } of query.matchAll(TERM)) {
    const end = index + whole.length;
    if (caret <= index || caret > end) continue;
    const text = quotation ?? bare;
    if (!text.trim() || bare === 'OR' || bare === '-') return undefined;
    return { text, start: index + minus.length, end, quoted: quotation !== undefined };
  }
  return undefined;
}

/** @param {string} query */
export function withoutExclusions(query) {
  return query.replace(TERM, (whole, minus) => (minus ? '' : whole));
}

/**
 * Puts a tag in a term's place, quoted where it would read as several terms or as an operator.
 * @param {string} query
 * @param {Term} term
 * @param {string} tag
 */
export function complete(query, term, tag) {
  const text = tag.replace(new RegExp(`[${QUOTES}]`, 'g'), ' ').trim();
  const head = `${query.slice(0, term.start)}${term.quoted || NEEDS_QUOTES.test(text) ? `"${text}"` : text} `;
  return { query: head + query.slice(term.end).trimStart(), caret: head.length };
}
