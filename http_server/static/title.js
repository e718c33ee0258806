// What a record is called.

/** @import { Collection, Field, Hit } from './api.js' */
/** @import { Child } from './dom.js' */
import { fieldNamed, fieldsOf, isDocuments, labelOf } from './fields.js';
import { isAddress, marked, valuesOf } from './values.js';

const LONGEST_TITLE = 120;

/**
 * Takes the heaviest text that is one short line. Without texts it takes the
 * first tag, which in a profile is usually the role, and at last the key.
 * @param {Collection} collection
 * @param {Hit} hit
 * @returns {{field?: Field, children: Child[]}} The field's first value is the title.
 */
export function titleOf(collection, hit) {
  if (isDocuments(collection)) {
    const field = fieldNamed(collection, 'title');
    const [whole = ''] = valuesOf(hit, field);
    const value = [...whole].slice(0, LONGEST_TITLE).join('');
    if (value) return { field, children: [...marked(hit, field, value), value !== whole && '…'] };
  }
  const texts = fieldsOf(collection, 'text').filter(({ search, rows }) => search !== false && !rows).sort((a, b) => (b.weight ?? 1) - (a.weight ?? 1));
  for (const field of texts.length ? texts : fieldsOf(collection, 'tags')) {
    const [value] = valuesOf(hit, field);
    if (value && value.length <= LONGEST_TITLE && !value.includes('\n') && !isAddress(value)) return { field, children: marked(hit, field, value) };
  }
  return { children: [`${labelOf(fieldNamed(collection, collection.key))} ${[hit.id].flat().join(', ')}`] };
}
