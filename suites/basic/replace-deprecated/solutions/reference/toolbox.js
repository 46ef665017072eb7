const fs = require('node:fs');

const DEFAULTS = { retries: 3, hosts: [] };

exports.toBase64 = (text) => Buffer.from(text).toString('base64');

exports.fromBase64 = (encoded) => Buffer.from(encoded, 'base64').toString();

/** The text in a buffer of exactly `size` bytes, padded with zeros. */
exports.fixedField = (text, size) => {
  const field = Buffer.alloc(size);
  field.write(text);
  return field;
};

/**
 * The parts of a full URL, or of a path such as /docs?page=2, whose host is null.
 * A parameter that is given more than once has an array of values.
 */
exports.route = (link) => {
  const { hostname, pathname, searchParams } = new URL(link, 'http://example.com');
  const query = [...searchParams.keys()].map((key) => {
    const values = searchParams.getAll(key);
    return [key, values.length > 1 ? values : values[0]];
  });
  return { host: URL.canParse(link) ? hostname : null, path: pathname, query: Object.fromEntries(query) };
};

/** New options with the defaults filled in. A single host becomes a list of one. */
exports.withDefaults = (options) => {
  const merged = { ...DEFAULTS, ...options };
  if (!Array.isArray(merged.hosts)) merged.hosts = [merged.hosts];
  return merged;
};

/** Leaves an empty folder at the path, whether or not there was one. */
exports.resetFolder = (path) => {
  fs.rmSync(path, { recursive: true, force: true });
  fs.mkdirSync(path);
};
