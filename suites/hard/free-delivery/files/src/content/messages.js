import { fallbacks } from './translations.js';

function ownTexts({ db, cache }, locale) {
  return cache.remember('messages', [locale], (entry) => {
    entry.tag(`messages:${locale}`);
    return db.get('messages', locale)?.texts ?? {};
  });
}

export function messagesFor(shop, locale) {
  return Object.assign(...fallbacks(locale).reverse().map((one) => ownTexts(shop, one)));
}

export function showMessages(shop, { view }) {
  return { locale: view.locale, texts: messagesFor(shop, view.locale) };
}
