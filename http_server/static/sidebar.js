// The facets: beside the results on a wide screen, in a sheet over them on a narrow one.

/** @import { Answer } from './answer.js' */
/** @import { Controls } from './state.js' */
import { byId, fill } from './dom.js';
import { Facet } from './facet.js';
import { fieldsOf } from './fields.js';
import { words } from './words.js';

export class Sidebar {
  #facets = byId('facets', HTMLElement);
  #close = byId('close-filters', HTMLButtonElement);
  /** @type {Map<string, Facet>} */
  #byField = new Map();
  /** The collection and language that the facets were built for. They last, with what is typed in them, until either changes. */
  #builtFor = '';
  #controls;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    const sheet = byId('sheet', HTMLDialogElement);
    byId('open-filters', HTMLButtonElement).onclick = () => {
      sheet.prepend(this.#facets);
      sheet.showModal();
      this.#close.focus();
    };
    sheet.onclick = (event) => {
      if (event.target === sheet) sheet.close();
    };
    sheet.onclose = () => byId('sidebar', HTMLElement).append(this.#facets);
  }

  /** @param {Answer} answer */
  show({ collection, counts, total }) {
    const purpose = `${words().code} ${collection.name}`;
    if (purpose !== this.#builtFor) {
      this.#builtFor = purpose;
      this.#byField = new Map(fieldsOf(collection, 'enum', 'tags').map((field) => [field.name, new Facet(field, this.#controls)]));
      fill(this.#facets, ...[...this.#byField.values()].map((facet) => facet.element));
    }
    for (const [name, facet] of this.#byField) facet.show(counts.get(name) ?? []);
    this.#close.textContent = words().showResults(total);
  }

  /** Takes away counts that no longer belong to the search. */
  clear() {
    this.#builtFor = '';
    fill(this.#facets);
    this.#close.textContent = words().close;
  }
}
