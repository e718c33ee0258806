// Builds elements. Strings only ever become text nodes, never markup.

/** @typedef {Node | string | false | undefined} Child False and undefined are left out. */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export function button(label, onclick, className = 'button') {
  return el('button', { type: 'button', className, onclick }, label);
}

/**
 * Whether a click on a link asks for this tab, not another.
 * @param {MouseEvent} event
 */
export function isPlainClick(event) {
  return !event.ctrlKey && !event.metaKey && !event.shiftKey;
}

/**
 * Returns an element of the page.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/**
 * Fills a parent whose controls may have the focus. The new control with the
 * same value takes it, or else the fallback, so the keyboard keeps its place.
 * @param {Element} parent
 * @param {Child[]} children
 * @param {HTMLElement} fallback
 */
export function refill(parent, children, fallback) {
  // Moving an element, even to where it was, loses a click that has begun on it.
  if (children.length === parent.childNodes.length && children.every((child, i) => child === parent.childNodes[i])) return;
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  fill(parent, ...children);
  if (!focused) return;
  const value = focused.getAttribute('value');
  const controls = /** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll('[value]'));
  ([...controls].find((control) => control.getAttribute('value') === value) ?? fallback).focus({ preventScroll: true });
}
