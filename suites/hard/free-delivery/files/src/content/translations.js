/** "de-AT" falls back to "de", and that to English. */
export function fallbacks(locale) {
  return [...new Set([locale, locale.slice(0, 2), 'en'])];
}

/** The name of a product or a category. The row's own name is the English one. */
export function nameIn({ db }, row, locale) {
  for (const candidate of fallbacks(locale).filter((one) => one !== 'en')) {
    const translation = db.get('translations', `${candidate}:${row.id}`);
    if (translation) return translation.name;
  }
  return row.name;
}
