// What lasts as long as the tab. A browser that blocks storage forgets it at each reload.

/** @param {string} name */
export function recall(name) {
  try {
    return sessionStorage.getItem(name) ?? '';
  } catch {
    return '';
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  try {
    sessionStorage.setItem(name, value);
  } catch {
    // Nothing else would outlast the page.
  }
}
