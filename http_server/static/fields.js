// Which of a collection's fields the page shows, in what order and under what name.

/** @import { Collection, Field } from './api.js' */
import { words } from './words.js';

/** What a recruiter asks first. Other fields follow in the schema's order. */
const FIRST = ['city', 'degree', 'gender'];
const FIRST_OF_DOCUMENTS = ['type', 'modified'];

/**
 * Whether it is the built-in collection, whose values need no labels and whose readers are recruiters.
 * @param {Collection} collection
 */
export function isProfiles({ name, key }) {
  return name === 'users' && key === 'uid';
}

/** @param {Collection} collection */
export function isDocuments({ name, key, fields }) {
  return name === 'documents' && key === 'id' && ['address', 'title', 'text', 'type', 'size', 'modified'].every((own) => fields.some((field) => field.name === own));
}

/** @param {Field} field */
export function isRanged({ type }) {
  return type === 'number' || type === 'time';
}

/** @param {Field} field */
export function isSortable(field) {
  return isRanged(field) || field.type === 'key' || field.order !== undefined;
}

/** @param {Field} field */
export function labelOf({ name, label, ofDocuments }) {
  return label ?? (ofDocuments ? words().documentFields.get(name) : undefined) ?? words().fields.get(name) ?? name;
}

/**
 * A link may name a field that the collection lacks, which then has no type.
 * @param {Collection} collection
 * @param {string} name
 * @returns {Field}
 */
export function fieldNamed(collection, name) {
  return collection.fields.find((field) => field.name === name) ?? { name, type: '' };
}

/**
 * @param {Collection} collection
 * @param {...string} types
 */
export function fieldsOf(collection, ...types) {
  const first = isProfiles(collection) ? FIRST : isDocuments(collection) ? FIRST_OF_DOCUMENTS : [];
  const rank = (/** @type {string} */ name) => (first.includes(name) ? first.indexOf(name) : first.length);
  return collection.fields.filter((field) => types.includes(field.type)).sort((a, b) => rank(a.name) - rank(b.name));
}

/** @param {Collection} collection */
export function filterable(collection) {
  return fieldsOf(collection, 'enum', 'tags', 'number', 'time');
}

/**
 * Keeps a few fields, in their order. The wanted go first, and then the types
 * take turns, so that thirty enums do not crowd out the one number.
 * @param {Field[]} fields
 * @param {number} most
 * @param {(field: Field) => boolean} [wanted]
 */
export function fewOf(fields, most, wanted = () => false) {
  const turns = fields.map((field, i) => ({ field, turn: wanted(field) ? -1 : fields.slice(0, i).filter(({ type }) => type === field.type).length }));
  const kept = turns.sort((a, b) => a.turn - b.turn).slice(0, most).map(({ field }) => field);
  return fields.filter((field) => kept.includes(field));
}
