import { type CheckFunction, defineTest, evalNode, generated, nodeFunction, type Random, sameData } from 'evalfarm';

// Which of these warn depends on Node's version, so they are made to throw, as if they had been removed.
// Memory that is not promised to hold zeros is made to hold something else.
const FUTURE_NODE = `
  const fs = require('node:fs');
  const gone = (name) => function () { throw new Error(name + ' is still used'); };
  const constructor = gone('the Buffer constructor');
  Buffer.allocUnsafe = Buffer.allocUnsafeSlow = (size) => Buffer.alloc(size, 0xaa);
  globalThis.Buffer = require('node:buffer').Buffer = new Proxy(Buffer, { apply: constructor, construct: constructor });
  require('node:url').parse = require('node:url').Url.prototype.parse = gone('url.parse');
  require('node:util').isArray = gone('util.isArray');
  require('node:util')._extend = gone('util._extend');
  const { rmdirSync } = fs;
  fs.rmdirSync = (path, options) => (options?.recursive ? gone('recursive fs.rmdirSync') : rmdirSync)(path, options);
  const toolbox = require('./toolbox.js');
`;

function agrees<Input extends unknown[]>(
  call: string,
  input: (random: Random) => Input,
  oracle: (input: Input) => unknown,
): CheckFunction {
  return generated({ input, program: nodeFunction(`${FUTURE_NODE} return ${call};`), oracle, count: 300 });
}

/** How each piece of a query is written, and what it means. */
const KEYS: Record<string, string> = {
  q: 'q',
  tag: 'tag',
  Tag: 'Tag',
  'a+b': 'a b',
  '%C3%A9': 'é',
  'x[]': 'x[]',
  constructor: 'constructor',
};
const VALUES: Record<string, string> = {
  ...{ '=1': '1', '=': '', '': '', '=x+y': 'x y', '=%2B%26%2520': '+&%20', '=a,b': 'a,b', '=a=b': 'a=b' },
  ...{ '=%E8%8C%B6': '茶', '=100%': '100%', '=https://example.org/?z': 'https://example.org/?z' },
};
const ORIGINS: Record<string, string | null> = {
  '': null,
  'https://example.com': 'example.com',
  'http://example.com:8080': 'example.com',
  'http://localhost': 'localhost',
  'HTTPS://ann:word@Docs.Example.org': 'docs.example.org',
  'ftp://127.0.0.1:2121': '127.0.0.1',
};

function link({ pick, list, chance }: Random): [string] {
  const origin = chance() ? pick(Object.keys(ORIGINS)) : '';
  const path = pick(['/docs', '/', '/a/B/', '/a%20b/%2F', '/a//b.html', '/to/http://x', origin ? '' : '/x']);
  const pairs = list(() => pick(Object.keys(KEYS)) + pick(Object.keys(VALUES)), { max: 8 });
  return [origin + path + (pairs.length > 0 ? `?${pairs.join('&')}` : pick(['', '?'])) + pick(['', '#top', '#a?b=c'])];
}

function partsOf([text]: [string]): object {
  const [, origin = '', path, search = ''] = /^(\w+:\/\/[^/?#]*)?([^?#]*)\??([^#]*)/.exec(text) ?? [];
  const pairs = [...search.matchAll(/([^&=]+)([^&]*)/g)];
  const query = pairs.map(([, key = '']) => {
    const values = pairs.filter(([, other]) => other === key).map(([, , value = '']) => VALUES[value]);
    return [KEYS[key], values.length > 1 ? values : values[0]];
  });
  return { host: ORIGINS[origin], path: path || '/', query: Object.fromEntries(query) };
}

const file = 'toolbox.js';

export default defineTest({
  tags: ['javascript'],
  prompt: `toolbox.js must keep working on a future Node that has dropped the Buffer constructor, url.parse,
util.isArray, util._extend and the recursive option of fs.rmdirSync. Replace all uses of them with current built-in
APIs, without changing what the functions do, as their comments describe it. \`node demo.js\` shows a few of them.`,
  checks: {
    'encodes without the Buffer constructor': agrees(
      `(text, encoded, size) => {
        const field = toolbox.fixedField(text, size);
        // A later call must leave it alone.
        toolbox.fixedField('other', size);
        return { toBase64: toolbox.toBase64(text), fromBase64: toolbox.fromBase64(encoded), fixedField: field.toString('hex') };
      }`,
      ({ text, int, pick }): [string, string, number] => {
        const plain = text('a1 ?>~\n\0é茶🌱', { max: pick([4, 12, 100]) });
        return [plain, btoa(String.fromCharCode(...new TextEncoder().encode(plain))), int(0, 16)];
      },
      ([text, encoded, size]) => {
        // A character that does not fit is left out whole.
        const field = new Uint8Array(size);
        new TextEncoder().encodeInto(text, field);
        const fixedField = [...field].map((byte) => byte.toString(16).padStart(2, '0')).join('');
        return { toBase64: encoded, fromBase64: text, fixedField };
      },
    ),
    'reads links without url.parse': agrees('(link) => toolbox.route(link)', link, partsOf),
    'fills in options without the util functions': agrees(
      `(...given) => {
        const filled = toolbox.withDefaults(...given);
        const seen = { filled: structuredClone(filled), isNew: filled !== given[0], given };
        // The caller may change what it got.
        filled.retries = 99;
        return seen;
      }`,
      ({ list, pick, chance }): Record<string, unknown>[] => {
        const entry = (): unknown[] =>
          chance()
            ? ['hosts', pick(['a', 'a,b', '', [], ['b'], ['c', 'b', 'c'], { name: 'd' }])]
            : [pick(['retries', 'proxy']), pick([5, 0, null, false, { port: 1 }])];
        return chance(0.05) ? [] : [Object.fromEntries(list(entry, { max: 3 }))];
      },
      (given) => {
        const { hosts = [], ...others } = given[0] ?? {};
        return { filled: { retries: 3, ...others, hosts: Array.isArray(hosts) ? hosts : [hosts] }, isNew: true, given };
      },
    ),
    'empties a folder without recursive rmdir': async (context) => {
      const source = `
        process.chdir(fs.mkdtempSync('/tmp/reset-'));
        for (const folder of ['full/deep/deeper', 'full/.hidden', 'full/hollow', 'full-too', 'empty', 'a b*/c'])
          fs.mkdirSync(folder, { recursive: true });
        for (const path of ['full/file', 'full/.dot', 'full/deep/deeper/file', 'full/.hidden/file', 'full-too/kept'])
          fs.writeFileSync(path, 'x');
        fs.symlinkSync('../full-too', 'full/link');
        fs.symlinkSync('nowhere', 'full/broken');
        for (const path of [process.cwd() + '/full', 'empty/', 'new', 'a b*']) toolbox.resetFolder(path);
        return Object.fromEntries(fs.readdirSync('.').map((name) => [name, fs.readdirSync(name)]));`;
      const left = { full: [], empty: [], new: [], 'a b*': [], 'full-too': ['kept'] };
      return sameData(await evalNode(context, FUTURE_NODE + source), left);
    },
  },
  solutions: {
    wrong: {
      'absolute-links-only': { edits: [{ file, from: "new URL(link, 'http://example.com')", to: 'new URL(link)' }] },
      'from-for-a-size': { edits: [{ file, from: 'Buffer.alloc', to: 'Buffer.from' }] },
      'changes-the-defaults': {
        edits: [{ file, from: '{ ...DEFAULTS, ...options }', to: 'Object.assign(DEFAULTS, options)' }],
      },
    },
  },
});
