const fs = require('node:fs');
const url = require('node:url');
const util = require('node:util');

const DEFAULTS = { retries: 3, hosts: [] };

exports.toBase64 = (text) => new Buffer(text).toString('base64');

exports.fromBase64 = (encoded) => Buffer(encoded, 'base64').toString();

/** The text in a buffer of exactly `size` bytes, padded with zeros. */
exports.fixedField = (text, size) => {
  const field = new Buffer(size);
  field.write(text);
  return field;
};

/**
 * The parts of a full URL, or of a path such as /docs?page=2, whose host is null.
 * A parameter that is given more than once has an array of values.
 */
exports.route = (link) => {
  const { hostname, pathname, query } = url.parse(link, true);
  return { host: hostname, path: pathname, query: { ...query } };
};

/** New options with the defaults filled in. A single host becomes a list of one. */
exports.withDefaults = (options) => {
  const merged = util._extend(util._extend({}, DEFAULTS), options);
  if (!util.isArray(merged.hosts)) merged.hosts = [merged.hosts];
  return merged;
};

/** Leaves an empty folder at the path, whether or not there was one. */
exports.resetFolder = (path) => {
  if (fs.existsSync(path)) fs.rmdirSync(path, { recursive: true });
  fs.mkdirSync(path);
};
