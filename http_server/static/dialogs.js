// What all dialogs do alike.

/** Closes a dialog on a press outside it, and keeps a double click from acting on both sides of one. */
export function wireDialogs() {
  const openDialog = () => document.querySelector('dialog[open]');
  /** @type {Element | null} The dialog that was open at the first click of a series. */
  let first = null;
  const guard = (/** @type {MouseEvent} */ event) => {
    if (event.detail <= 1) {
      if (event.type === 'mousedown') first = openDialog();
    } else if (first !== openDialog()) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener('mousedown', guard, true);
  addEventListener('click', guard, true);

  for (const dialog of document.querySelectorAll('dialog')) {
    // Not on click, which also ends a selection dragged out of the dialog.
    dialog.onmousedown = (event) => {
      if (event.target !== dialog) return;
      event.preventDefault();
      dialog.close();
    };
  }
}
