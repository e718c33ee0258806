// The facets: beside the results on a wide screen, in a sheet over them on a narrow one.

/** @import { Answer } from './answer.js' */
/** @import { Collection, Field } from './api.js' */
/** @import { Controls } from './state.js' */
import { button, byId, el, fill, refill } from './dom.js';
import { Facet } from './facet.js';
import { fewOf, fieldNamed, filterable, isRanged, labelOf } from './fields.js';
import { RangeFacet } from './range.js';
import { words } from './words.js';

/** How many facets are shown, and counted, until more are asked for. */
const AT_FIRST = 8;

export class Sidebar {
  #facets = byId('facets', HTMLElement);
  #sheet = byId('sheet', HTMLDialogElement);
  #close = byId('close-filters', HTMLButtonElement);
  #others = el('div');
  #summary = el('summary');
  #more = el('details', { className: 'others' }, this.#summary, this.#others);
  /** @type {Map<string, Set<string>>} Each collection's facets, in the order that they came on show. */
  #opened = new Map();
  /** The facet just asked for, which takes the focus when its counts arrive. */
  #awaited = '';
  /** @type {Map<string, Facet | RangeFacet>} */
  #byField = new Map();
  /** The collection and language that the facets were built for. They last, with what is typed in them, until either changes. */
  #builtFor = '';
  #controls;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    const sheet = this.#sheet;
    byId('open-filters', HTMLButtonElement).onclick = () => {
      sheet.prepend(this.#facets);
      sheet.showModal();
      this.#close.focus();
      controls.sheet(true);
    };
    sheet.onclose = () => {
      if (sheet.open) return;
      byId('sidebar', HTMLElement).append(this.#facets);
      controls.sheet(false);
    };
  }

  closeSheet() {
    this.#sheet.close();
  }

  /** Forgets which facets were on show, since another key may see other fields. */
  reset() {
    this.#opened.clear();
    this.clear();
  }

  /**
   * Returns the fields to count: the first few, and any that has been asked for or filtered by.
   * @param {Collection} collection
   */
  fields(collection) {
    const all = filterable(collection);
    const opened = this.#opened.get(collection.name) ?? new Set(fewOf(all, AT_FIRST).map(({ name }) => name));
    this.#opened.set(collection.name, opened);
    for (const name of this.#controls.state().chosen.keys()) opened.add(name);
    return [...opened].map((name) => fieldNamed(collection, name)).filter((field) => all.includes(field));
  }

  /** @param {Answer} answer */
  show({ collection, counts, total }) {
    const purpose = `${words().code} ${collection.name}`;
    if (purpose !== this.#builtFor) this.#byField.clear();
    this.#builtFor = purpose;
    const elements = this.fields(collection).flatMap((field) => {
      const counted = counts.get(field.name);
      if (!counted) return [];
      const facet = this.#byField.get(field.name) ?? new (isRanged(field) ? RangeFacet : Facet)(field, this.#controls);
      this.#byField.set(field.name, facet);
      if (facet instanceof Facet) facet.show(Array.isArray(counted) ? counted : []);
      else if (!Array.isArray(counted)) facet.show(counted);
      return facet.element;
    });
    this.#offer(collection, filterable(collection).filter(({ name }) => !counts.has(name)));
    refill(this.#facets, [...elements, this.#more], byId('main', HTMLElement));
    this.#byField.get(this.#awaited)?.element.focus();
    this.#awaited = '';
    this.#close.textContent = words().showResults(total);
  }

  /**
   * @param {Collection} collection
   * @param {Field[]} others
   */
  #offer(collection, others) {
    this.#more.hidden = !others.length;
    this.#summary.textContent = words().moreFilters(others.length);
    refill(this.#others, others.map((field) => Object.assign(button(labelOf(field), () => {
      this.#opened.get(collection.name)?.add(field.name);
      this.#awaited = field.name;
      this.#more.open = false;
      this.#controls.retry();
    }, ''), { value: field.name })), this.#summary);
  }

  /** Takes away counts that no longer belong to the search. */
  clear() {
    this.#builtFor = '';
    fill(this.#facets);
    this.#close.textContent = words().close;
  }
}
