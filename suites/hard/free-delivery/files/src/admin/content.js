// What staff can change about texts and settings.
import { notFound } from '../core/errors.js';
import { complete, text, whole } from '../core/input.js';
import { DEFAULTS } from '../core/settings.js';

export function saveSetting({ db, events }, { params, body }) {
  if (!Object.hasOwn(DEFAULTS, params.id)) throw notFound(`setting ${params.id}`);
  const setting = { id: params.id, ...complete(body, { value: whole(1) }) };
  db.put('settings', setting);
  events.emit('setting.saved', setting);
  return setting;
}

export function saveTranslation({ db, events }, { params, body }) {
  const { locale, subject } = params;
  if (!db.get('products', subject) && !db.get('categories', subject)) throw notFound(`product or category ${subject}`);
  const translation = { id: `${locale}:${subject}`, ...complete(body, { name: text }) };
  db.put('translations', translation);
  events.emit('translation.saved', { locale, subject });
  return translation;
}

/** A text that is set to null falls back to the next language again. */
export function changeMessages({ db, events }, { params, body }) {
  const texts = db.get('messages', params.locale)?.texts ?? {};
  for (const [name, value] of Object.entries(body)) {
    if (value === null) delete texts[name];
    else texts[name] = text(value, name);
  }
  db.put('messages', { id: params.locale, texts });
  events.emit('messages.changed', { locale: params.locale });
  return { locale: params.locale, texts };
}
