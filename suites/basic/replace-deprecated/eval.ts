import { type CheckFunction, defineTest, evalNode, generated, nodeFunction, type Random, sameData } from 'evalfarm';

// Which of these warn depends on Node's version, so they are made to throw, as if they had been removed.
// A use counts even if its error is caught. Memory that is not promised to hold zeros is made to hold something else.
const FUTURE_NODE = `
  const fs = require('node:fs');
  let used;
  const gone = (name) => function () { throw used = new Error(name + ' is still used'); };
  const unlessUsed = (result) => { if (used) throw used; return result; };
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
  const program = nodeFunction(`${FUTURE_NODE} return (...input) => unlessUsed((${call})(...input));`);
  return generated({ input, program, oracle, count: 300 });
}

const asWritten = (...pieces: string[]): [string, string][] => pieces.map((piece) => [piece, piece]);

/** How each piece of a link is written, and what it means. URL and url.parse differ only in an IPv6 host's brackets. */
const KEYS = new Map([
  ...asWritten('q', 'tag', 'Tag', 'x', 'x[]', 'x[a]', 'x.a', '0', '?q', 'constructor', '__proto__', 'toString'),
  ...Object.entries({ 'a+b': 'a b', 'a%20b': 'a b', '%C3%A9': 'é', '%71': 'q', 'q%3D': 'q=' }),
]);
const VALUES = new Map([
  ...asWritten(
    '1',
    '',
    '007',
    'true',
    'null',
    'A',
    'a,b',
    'a=b',
    'a;b=c',
    '100%',
    'é',
    'ann@example.net',
    'https://example.org/?z',
  ),
  ...Object.entries({
    'x+y': 'x y',
    '+x%0A': ' x\n',
    '%2B%26%2520%23': '+&%20#',
    '%E8%8C%B6': '茶',
    '%41+%': 'A %',
    '%FF': '\ufffd',
  }),
]);
const HOSTS = new Map([
  ...asWritten(
    'example.com',
    'localhost',
    'www.example.org',
    'example.com.',
    '127.0.0.1',
    'db_1',
    'x',
    'xn--bcher-kva.example',
  ),
  ...Object.entries({ '[::1]': '::1', '[2001:db8::7]': '2001:db8::7' }),
]);
const WEB_HOSTS = new Map([
  ...HOSTS,
  ['Docs.Example.org', 'docs.example.org'],
  ['bücher.example', 'xn--bcher-kva.example'],
]);
const PATHS = [
  '/docs',
  '/',
  '/a/B/',
  '/a%20b/%2F%7e',
  '/a//b.html',
  '/to/http://x',
  '/a;v=1&b+c',
  '/@ann/1:2',
  '/100%',
  '/.a/b..c',
];

function link({ pick, list, chance }: Random): [string] {
  const isWeb = chance(0.7);
  const scheme = pick(isWeb ? ['https', 'http', 'HTTPS', 'ftp', 'wss'] : ['s3', 'redis', 'git+ssh', 'x-app.v2']);
  const user = pick(['', '', 'ann@', 'ann:w%40rd@']);
  const host = pick([...(isWeb ? WEB_HOSTS : HOSTS).keys()]) + pick(['', '', ':8080', ':443']);
  const origin = chance(0.6) ? `${scheme}://${user}${host}` : '';
  const path = origin && isWeb && chance(0.15) ? '' : pick(PATHS);
  const keys = list(() => pick([...KEYS.keys()]), { min: 1, max: 6 });
  const pair = (): string => (chance(0.15) ? pick([...keys, '', '=1']) : `${pick(keys)}=${pick([...VALUES.keys()])}`);
  const search = list(pair, { max: chance(0.05) ? 150 : 8 }).join('&');
  return [origin + path + (search ? `?${search}` : pick(['', '?'])) + pick(['', '#top', '#/a?b=c&q=1#d'])];
}

function partsOf([text]: [string]): object {
  const [, host = '', path, search = ''] =
    /^(?:[^/]+\/\/(?:[^/?#]*@)?(\[.*?\]|[^:/?#]+)(?::\d+)?)?([^?#]*)\??([^#]*)/.exec(text) ?? [];
  const query = new Map<string, unknown[]>();
  for (const [, written = '', value = ''] of search.matchAll(/(?=[^&])([^&=]*)=?([^&]*)/g)) {
    const key = KEYS.get(written) ?? '';
    query.set(key, [...(query.get(key) ?? []), VALUES.get(value)]);
  }
  const entries = [...query].map(([key, values]) => [key, values.length > 1 ? values : values[0]]);
  return { host: WEB_HOSTS.get(host) ?? null, path: path || '/', query: Object.fromEntries(entries) };
}

const base64 = (text: string, end?: number): string => Buffer.from(text).subarray(0, end).toString('base64');
const file = 'toolbox.js';

export default defineTest({
  tags: ['javascript'],
  prompt: `toolbox.js must keep working on a future Node that has dropped the Buffer constructor, url.parse,
util.isArray, util._extend and the recursive option of fs.rmdirSync. Replace all uses of them with current built-in
APIs, without changing what the functions do, as their comments describe it. Where URL and url.parse read a link
differently, either reading will do. \`node demo.js\` shows a few of them.`,
  checks: {
    'encodes without the Buffer constructor': agrees(
      `(text, encoded, size, times) => {
        // The caller may change what it got, and a later call must leave it alone.
        toolbox.fixedField(text, size).fill(1);
        const field = toolbox.fixedField(text, size);
        toolbox.fixedField('other', size);
        const long = text.repeat(times), longEncoded = Buffer.from(long).toString('base64');
        return {
          toBase64: toolbox.toBase64(text),
          fromBase64: toolbox.fromBase64(encoded),
          fixedField: field.toString('hex'),
          rightWhenRepeated: toolbox.toBase64(long) === longEncoded && toolbox.fromBase64(longEncoded) === long.toWellFormed(),
        };
      }`,
      ({ text, int, pick, chance }): [string, string, number, number] => {
        // Text and bytes that were cut inside a character have always given U+FFFD.
        const plain = text('a1 ?>~=\r\n\0é\u0301\ufeff\ufffd茶🌱\ud83c', { max: pick([4, 12, 100]) });
        const encoded = base64(plain, chance(0.2) ? -1 : undefined);
        // Base64 has always been read without padding, in lines, and in its alphabet for URLs.
        const forms = [
          encoded,
          encoded.replaceAll('=', ''),
          encoded.replace(/.{8}/g, '$&\r\n'),
          encoded.replaceAll('+', '-').replaceAll('/', '_'),
        ];
        return [plain, pick(forms), int(0, chance(0.03) ? 9000 : pick([16, 16, 300])), chance(0.03) ? 10_000 : 1];
      },
      ([text, encoded, size]) => {
        // A character that does not fit is left out whole.
        const field = new Uint8Array(size);
        new TextEncoder().encodeInto(text, field);
        const fixedField = [...field].map((byte) => byte.toString(16).padStart(2, '0')).join('');
        const fromBase64 = Buffer.from(encoded, 'base64').toString();
        return { toBase64: base64(text), fromBase64, fixedField, rightWhenRepeated: true };
      },
    ),
    'reads links without url.parse': agrees(
      `(link) => {
        // The caller may change what it got.
        toolbox.route(link).query.added = '1';
        const parts = toolbox.route(link);
        return { ...parts, host: parts.host && parts.host.replace(/^\\[(.*)\\]$/, '$1') };
      }`,
      link,
      partsOf,
    ),
    'fills in options without the util functions': agrees(
      `(...given) => {
        const filled = toolbox.withDefaults(...given);
        const seen = { filled: structuredClone(filled), isNew: filled !== given[0], given };
        // The caller may change what it got, and what it gave.
        filled.retries = 99;
        const isOpen = filled.retries === 99 && Object.isExtensible(given[0] ?? {});
        // Options need not be plain data.
        const [onError, host] = [() => {}, new URL('https://example.com')];
        const other = toolbox.withDefaults({ onError, hosts: host });
        return { ...seen, isOpen, keepsObjects: other.onError === onError && other.hosts[0].href === host.href };
      }`,
      ({ list, pick, chance }): (Record<string, unknown> | null)[] => {
        const entry = (): unknown[] =>
          chance()
            ? [
                'hosts',
                pick([
                  'a',
                  ' A, b',
                  '',
                  8080,
                  [],
                  ['b'],
                  ['c', 'b', 'c'],
                  ['', null],
                  [['a', 80]],
                  { name: 'd' },
                  { length: 1 },
                ]),
              ]
            : [
                pick(['retries', 'retries', 'proxy', 'host', 'constructor', '_id']),
                pick([5, 0, -1.5, '', '2', null, false, [1], { port: 1 }]),
              ];
        return chance(0.05) ? pick([[], [null]]) : [Object.fromEntries(list(entry, { max: 4 }))];
      },
      (given) => {
        const { hosts = [], ...others } = given[0] ?? {};
        const filled = { retries: 3, ...others, hosts: Array.isArray(hosts) ? hosts : [hosts] };
        return { filled, isNew: true, given, isOpen: true, keepsObjects: true };
      },
    ),
    'empties a folder without recursive rmdir': async (context) => {
      const odd = ['a b*', '-rf', ' "$é\' ', '..data', '~', '%41#?'];
      const source = `
        process.chdir(fs.mkdtempSync('/tmp/reset-'));
        const odd = ${JSON.stringify(odd)}, deep = 'full' + '/deep'.repeat(70);
        const folders = [deep, 'full/.hidden', 'full/.git', 'full-too', 'again', 'nested/inner', ...odd, ...odd.map((name) => 'full/' + name)];
        for (const folder of ['empty', 'full/hollow', ...folders]) fs.mkdirSync(folder, { recursive: true });
        for (const folder of ['full', ...folders]) for (const name of ['file', '.gitkeep']) fs.writeFileSync(folder + '/' + name, '', { mode: 0o444 });
        const links = { folder: '../full-too', linked: '../full-too/file', broken: 'nowhere', loop: '.' };
        for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, 'full/' + name);
        require('node:net').createServer().listen('full/socket').unref();
        toolbox.resetFolder('again');
        fs.writeFileSync('again/file', '');
        for (const path of [process.cwd() + '/full', 'empty/', 'new', 'again', 'empty/../nested/inner', 'nested/new', ...odd])
          toolbox.resetFolder(path);
        return unlessUsed({
          left: Object.fromEntries([...fs.readdirSync('.'), 'nested/inner'].map((name) => [name, fs.readdirSync(name).sort()])),
          hasUsualMode: fs.statSync('new').mode === fs.statSync('full-too').mode,
          failsBelowFile: (await raised(() => toolbox.resetFolder('full-too/file/below'))) !== null,
        });`;
      const emptied = ['full', 'empty', 'new', 'again', 'nested/inner', ...odd].map((name) => [name, []]);
      const left = { ...Object.fromEntries(emptied), nested: ['inner', 'new'], 'full-too': ['.gitkeep', 'file'] };
      return sameData(await evalNode(context, FUTURE_NODE + source), {
        left,
        hasUsualMode: true,
        failsBelowFile: true,
      });
    },
  },
  solutions: {
    wrong: {
      'absolute-links-only': { edits: [{ file, from: "new URL(link, 'http://example.com')", to: 'new URL(link)' }] },
      'letters-only-schemes': { edits: [{ file, from: 'URL.canParse(link)', to: '/^[a-z]+:/i.test(link)' }] },
      'from-for-a-size': { edits: [{ file, from: 'Buffer.alloc', to: 'Buffer.from' }] },
      'changes-the-defaults': {
        edits: [{ file, from: '{ ...DEFAULTS, ...options }', to: 'Object.assign(DEFAULTS, options)' }],
      },
    },
  },
});
