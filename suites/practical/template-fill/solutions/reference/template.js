const PLACEHOLDER = /\{\{\s*([\w.]+)\s*(?:\|(.*?))?\}\}/gs;

function fill(template, values) {
  const missing = new Set();
  const text = template.replace(PLACEHOLDER, (_, name, fallback) => {
    const value = name.split('.').reduce((object, key) => object?.[key], values);
    if (value !== undefined && value !== null) return String(value);
    if (fallback !== undefined) return fallback.trim();
    missing.add(name);
    return '';
  });
  if (missing.size > 0) throw new Error(`Missing values: ${[...missing].join(', ')}`);
  return text;
}

module.exports = { fill };
