// The export button. The browser itself downloads, so the file streams to disk and a broken one shows as failed.

/** @import { Collection, Question } from './api.js' */
import { checkExport, exportAddress } from './api.js';
import { byId, el } from './dom.js';
import { currentKey } from './key.js';

const link = byId('export', HTMLAnchorElement);

const CHECK_TIMEOUT_MS = 15000;

/** @type {{collection: Collection, question: Question} | undefined} */
let offered;

/** @param {typeof offered} [results] Absent when there is nothing whole to export. */
export function offerExport(results) {
  offered = results;
  link.ariaDisabled = String(!results);
  if (results) link.href = exportAddress(results.collection, results.question);
  else link.removeAttribute('href');
}

/** @param {(error: unknown) => void} failed */
export function wireExport(failed) {
  link.onclick = async (event) => {
    if (!offered || !currentKey()) return;
    event.preventDefault();
    const { collection, question } = offered;
    try {
      // A refusal of the form would replace the page.
      await checkExport(collection, question, AbortSignal.timeout(CHECK_TIMEOUT_MS));
    } catch (error) {
      failed(error);
      return;
    }
    // A link cannot carry the key, but a form's body can.
    const form = el('form', { method: 'post', action: exportAddress(collection, question), hidden: true },
      el('input', { type: 'hidden', name: 'access_token', value: currentKey() }));
    document.body.append(form);
    form.submit();
    form.remove();
  };
}
