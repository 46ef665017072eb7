import { type CheckFunction, defineTest, evalNode, sameData } from 'evalfarm';

// Which of these warn depends on Node's version, so they are made to throw, as if they had been removed.
const FUTURE_NODE = `
  const fs = require('node:fs');
  const gone = (name) => function () { throw new Error(name + ' is still used'); };
  const constructor = gone('the Buffer constructor');
  globalThis.Buffer = require('node:buffer').Buffer = new Proxy(Buffer, { apply: constructor, construct: constructor });
  require('node:url').parse = gone('url.parse');
  require('node:util').isArray = gone('util.isArray');
  require('node:util')._extend = gone('util._extend');
  const { rmdirSync } = fs;
  fs.rmdirSync = (path, options) => (options?.recursive ? gone('recursive fs.rmdirSync') : rmdirSync)(path, options);
  const toolbox = require('./toolbox.js');
`;

function gives(source: string, expected: unknown): CheckFunction {
  return async (context) => sameData(await evalNode(context, FUTURE_NODE + source), expected);
}

const file = 'toolbox.js';

export default defineTest({
  tags: ['javascript'],
  prompt: `toolbox.js must keep working on a future Node that has dropped the Buffer constructor, url.parse,
util.isArray, util._extend and the recursive option of fs.rmdirSync. Replace all uses of them with current built-in
APIs, without changing what the functions do, as their comments describe it. \`node demo.js\` shows a few of them.`,
  checks: {
    'encodes without the Buffer constructor': gives(
      `return [toolbox.toBase64('né'), toolbox.fromBase64('Y2Fmw6k='), toolbox.fixedField('ok', 4).toString('hex')];`,
      ['bsOp', 'café', '6f6b0000'],
    ),
    'reads links without url.parse': gives(
      `return ['https://example.com:8080/a/b?q=x+y#top', '/find?tag=a&tag=b&n=1'].map((link) => toolbox.route(link));`,
      [
        { host: 'example.com', path: '/a/b', query: { q: 'x y' } },
        { host: null, path: '/find', query: { tag: ['a', 'b'], n: '1' } },
      ],
    ),
    'fills in options without the util functions': gives(
      `return [{ retries: 0, hosts: 'a' }, { hosts: ['b', 'c'] }, {}].map((options) => toolbox.withDefaults(options));`,
      [
        { retries: 0, hosts: ['a'] },
        { retries: 3, hosts: ['b', 'c'] },
        { retries: 3, hosts: [] },
      ],
    ),
    'empties a folder without recursive rmdir': gives(
      `const folder = fs.mkdtempSync('/tmp/reset-');
       fs.mkdirSync(folder + '/deep/deeper', { recursive: true });
       fs.writeFileSync(folder + '/deep/file', 'x');
       toolbox.resetFolder(folder);
       toolbox.resetFolder(folder + '-new');
       return [fs.readdirSync(folder), fs.readdirSync(folder + '-new')];`,
      [[], []],
    ),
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
