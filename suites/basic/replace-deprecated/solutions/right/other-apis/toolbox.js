const { Buffer } = require('node:buffer');
const { mkdirSync, readdirSync, rmSync } = require('node:fs');
const { join } = require('node:path');
const querystring = require('node:querystring');

module.exports = {
  toBase64: (text) => btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('')),

  fromBase64: (encoded) => new TextDecoder('utf-8', { ignoreBOM: true }).decode(Buffer.from(encoded, 'base64url')),

  fixedField(text, size) {
    const bytes = new Uint8Array(size);
    new TextEncoder().encodeInto(text, bytes);
    return Buffer.from(bytes);
  },

  route(link) {
    const isPath = link.startsWith('/');
    const parsed = new URL(isPath ? `http://example.com${link}` : link);
    return {
      path: parsed.pathname,
      host: isPath ? null : parsed.hostname,
      query: { ...querystring.parse(parsed.search.slice(1)) },
    };
  },

  withDefaults(options) {
    const { retries = 3, hosts = [], ...others } = options ?? {};
    return { ...others, retries, hosts: [hosts].flat() };
  },

  resetFolder(path) {
    mkdirSync(path, { recursive: true });
    for (const name of readdirSync(path)) rmSync(join(path, name), { recursive: true });
  },
};
