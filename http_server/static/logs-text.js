// The text of an entry, with its matches marked. What is long is folded, but never a match.

/** @import { Fragment } from './api.js' */
/** @import { Entry } from './logs-api.js' */
import { button, el } from './dom.js';
import { logWords } from './logs-words.js';

/** How many characters of a long stretch without a match stay in view, at each of its ends. */
const KEPT = 300;

const COLOUR_CODES = /\x1b\[[\d;]*m/g;

/**
 * @param {Entry} entry
 * @returns {Fragment}
 */
function piecesOf(entry) {
  return entry.highlights?.text?.[0] ?? [{ text: entry.text }];
}

/** @param {Fragment[number]} piece */
function marked({ text, match }) {
  return match ? el('mark', {}, text) : text;
}

/**
 * Returns a button that a click replaces with a text.
 * @param {string} label
 * @param {string} text
 */
function fold(label, text) {
  const opener = button(label, () => {
    const opened = el('span', { tabIndex: -1 }, text);
    opener.replaceWith(opened);
    opened.focus({ preventScroll: true });
  }, 'fold');
  return opener;
}

/** @param {Fragment[number]} piece */
function shortened(piece) {
  const characters = [...piece.text];
  if (piece.match || characters.length <= 3 * KEPT) return [marked(piece)];
  const middle = characters.slice(KEPT, -KEPT);
  return [characters.slice(0, KEPT).join(''), fold(logWords().moreCharacters(middle.length), middle.join('')), characters.slice(-KEPT).join('')];
}

/** @param {Fragment} pieces */
function linesOf(pieces) {
  /** @type {Fragment[]} */
  const lines = [[]];
  for (const { text, match } of pieces) {
    text.replace(COLOUR_CODES, '').split(/\r?\n/).forEach((part, i) => {
      if (i) lines.push([]);
      if (part) lines[lines.length - 1].push({ text: part, match });
    });
  }
  return lines;
}

/** @param {Entry} entry Its first line shows, and each line with a match. */
export function foldedText(entry) {
  const text = el('pre');
  /** @type {Fragment[]} */
  let unmatched = [];
  const addLine = (/** @type {(Node | string)[]} */ nodes) => text.append(...(text.hasChildNodes() ? ['\n'] : []), ...nodes);
  const foldUnmatched = () => {
    // The button would take as much room as one line.
    if (unmatched.length === 1) addLine(unmatched[0].flatMap(shortened));
    if (unmatched.length > 1) addLine([fold(logWords().moreLines(unmatched.length), unmatched.map((line) => line.map((piece) => piece.text).join('')).join('\n'))]);
    unmatched = [];
  };
  for (const [i, line] of linesOf(piecesOf(entry)).entries()) {
    if (i && !line.some(({ match }) => match)) {
      unmatched.push(line);
      continue;
    }
    foldUnmatched();
    addLine(line.flatMap(shortened));
  }
  foldUnmatched();
  return text;
}

/** @param {Entry} entry */
export function wholeText(entry) {
  return el('pre', {}, ...piecesOf(entry).map(marked));
}
