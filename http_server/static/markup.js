// The text that a reader sees of a field in HTML, as the node searches it.

const UNSEEN = 'script, style, title, template, noscript, iframe';
const BLOCKS = 'address, article, aside, blockquote, br, caption, dd, div, dl, dt, figcaption, footer, h1, h2, h3, h4, h5, h6, header, hr, ' +
  'li, ol, option, p, pre, section, table, td, th, tr, ul';

/**
 * A parsed document runs no script and loads nothing, and only its text is taken.
 * @param {string} html
 */
export function readable(html) {
  const { body } = new DOMParser().parseFromString(html, 'text/html');
  for (const unseen of body.querySelectorAll(UNSEEN)) unseen.remove();
  // No parsed text has this character, so it can stand for a break until spaces are squeezed.
  for (const block of body.querySelectorAll(BLOCKS)) {
    block.before('\0');
    block.after('\0');
  }
  return (body.textContent ?? '').split('\0').map((line) => line.replace(/\s+/g, ' ').trim()).filter(Boolean).join('\n');
}
