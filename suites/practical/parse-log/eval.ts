import {
  allOf,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  jsonOf,
  pythonScript,
  type Random,
  sameData,
  sameJson,
  succeeded,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, ascending, digits, type Endings, endings, generatedWith, groupBy, runOnLines } from '../inputs.ts';

interface Log extends Endings {
  lines: string[];
  /** How often the file has those lines. */
  times: number;
}

const CLIENTS = [
  '198.51.100.1',
  '198.51.100.10',
  '198.51.100.2',
  '203.0.113.1',
  '2001:db8::42',
  '2001:db8::7',
  '::1',
  'proxy-1.example.com',
  '127.0.0.1',
  '::ffff:192.0.2.77',
  'fe80::A%eth0',
  'web_1',
];
const USERS = ['- -', '- -', '- user7', 'ident j.doe@example.com', '- CORP\\josé', '- ""', "- o'brien"];
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
const METHODS = [
  'GET',
  'GET',
  'POST',
  'HEAD',
  'PUT',
  'DELETE',
  'OPTIONS',
  'PATCH',
  'TRACE',
  'PROPFIND',
  'VERSION-CONTROL',
];
/** Their order is the same whether or not case counts, but for the two that differ only in it. */
const PATHS = [
  ...[
    '/news',
    '/',
    '/cart',
    '/cart/',
    '/cart/500',
    '/cart/60',
    '/help/FAQ',
    '/help/faq',
    '/index.html',
    '/favicon.ico',
  ],
  ...['//blog/../feed//./x.php', '/my%20list%3f+&=:@,[1]', '/view;v=2', '/thé/日本', `/wiki${'/long'.repeat(60)}.`],
];
/** These are requests too, though what their path is may be argued. */
const OTHER_TARGETS = ['*', 'http://example.com/news', 'example.com:443'];
const QUERIES = ['', '', '', '?q=lamp', '?', '?next=/cart?page=2', '?a[]=1&b=-', '?to=http://x/#y', '?q=\\"a\\"'];
const STATUSES = [200, 200, 404, 100, 101, 204, 301, 304, 400, 499, 500, 599];
const SIZES = ['1500', '-', '0', '7', '404', '5000000000'];
const STRAYS = [
  '',
  '  ',
  'server starting',
  '\0\0\0',
  '-',
  '# "',
  'worker 3 of 4 has sent this much so far: 200 500',
  'café closed – retrying',
  'warning: worker 3 was slow to answer and is restarted after 200 500',
  '203.0.113.9 closed the connection',
  'retry of "GET /news HTTP/1.1" 200 15',
  '[14/Apr/2025:10:00:00 +0200] [error] disk full',
];
const ENTRY = /^(\S+) \S+ \S+ \[[^\]]+\] "\S+ ([^\s?]+)\S* \S+" (\d{3}) (\d+|-)$/;

function time({ int, pick, chance }: Random): string {
  const clock = [23, 59, 59].map((max) => digits(int(0, max), 2)).join(':');
  const day = chance(0.2)
    ? pick(['29/Feb/2024', '31/Dec/1999'])
    : `${digits(int(1, 28), 2)}/${pick(MONTHS)}/${int(1995, 2070)}`;
  return `${day}:${clock} ${pick(['+0000', '+0200', '-0530', '+1400'])}`;
}

function entry(random: Random, target = random.chance(0.1) ? random.pick(OTHER_TARGETS) : random.pick(PATHS)): string {
  const { pick, int, chance } = random;
  const client = chance(0.7) ? pick(CLIENTS) : `10.0.${int(0, 255)}.${int(0, 255)}`;
  const query = target.startsWith('/') ? pick(QUERIES) : '';
  const request = `${pick(METHODS)} ${target}${query} HTTP/${pick(['1.1', '1.0', '2.0', '2', '3.0'])}`;
  const status = chance(0.8) ? pick(STATUSES) : int(100, 599);
  return `${client} ${pick(USERS)} [${time(random)}] "${request}" ${status} ${pick(SIZES)}`;
}

function damage(random: Random): string {
  const whole = entry(random).replace(/^\S+/, '203.0.113.200');
  // An entry that is cut within its size still looks whole, so the last cut is just before it.
  const sizeAt = whole.lastIndexOf(' ') + 1;
  const cut = random.chance() ? sizeAt - random.int(0, 6) : random.int(1, sizeAt);
  return random.pick([
    whole.slice(0, cut),
    whole.slice(0, cut),
    random.pick(STRAYS),
    random.pick(STRAYS),
    `could not forward [try 2] ${whole}`,
    whole.slice(random.int(whole.indexOf('[') - 1, sizeAt)),
  ]);
}

/** How often each value of one of ENTRY's groups occurs. */
function tally({ lines, times }: Log, group: number): [value: string, count: number][] {
  const values = lines.flatMap((line) => ENTRY.exec(line)?.[group] ?? []);
  return groupBy(values, (value) => value).map(([value, { length }]) => [value, length * times]);
}

function statsOf(log: Log): Record<string, unknown> {
  return {
    requests: tally(log, 3).reduce((sum, [, count]) => sum + count, 0),
    clients: tally(log, 1).length,
    statuses: Object.fromEntries(tally(log, 3)),
    bytes: tally(log, 4).reduce((sum, [size, count]) => sum + (Number(size) || 0) * count, 0),
    top_paths: tally(log, 2)
      .sort(([a, aCount], [b, bCount]) => bCount - aCount || ascending(a, b))
      .slice(0, 3)
      .map(([path]) => path),
  };
}

/** Where two paths tie and differ only in case, either may come first. */
function sameRanking(actual: unknown, expected: unknown, log: Log): boolean {
  const counts = new Map(tally(log, 2));
  const ranks = (paths: unknown): string[] =>
    [...new Set([paths].flat())].map((path) => `${counts.get(`${path}`)} ${path}`.toLowerCase());
  return (
    Array.isArray(actual) &&
    actual.length <= 3 &&
    new Set(actual).size === actual.length &&
    `${ranks(actual)}` === `${ranks(expected)}`
  );
}

const plainEntry = (path: string, client = '192.0.2.1'): string =>
  `${client} - - [03/Mar/2025:09:00:01 +0000] "GET ${path} HTTP/1.1" 200 3`;
const logOf = (lines: string[]): Log => ({ lines, times: 1, newline: '\n', endsLastLine: true });
/** Each path is among the top three of one of these. */
const TRIPLES = [0, 3, 6, 9, 12].map((start) => logOf(PATHS.slice(start, start + 3).map((path) => plainEntry(path))));
/** Over a thousand clients and paths, and the most requested path comes last. */
const CROWD = logOf([
  ...Array.from({ length: 1100 }, (_, index) => plainEntry(`/p/${1100 - index}`, `2001:db8::${index}`)),
  plainEntry('/z'),
  plainEntry(`/z?${'q'.repeat(9000)}`),
]);

/** Compares only the given keys of the report, so that each check stands alone. A log has only a few of the paths. */
function reports(
  keys: string[],
  count: number,
  examples: Log[],
  line: (random: Random, path: string) => string = (random) => entry(random),
): GeneratedCheck {
  const part = (report: unknown): object => Object.fromEntries(keys.map((key) => [key, Object(report)[key]]));
  return generatedWith(examples, {
    input: (random): Log => {
      const paths = random.shuffle(PATHS).slice(0, random.int(2, 8));
      return {
        lines: random.list(() => line(random, random.pick(paths)), { max: random.pick([4, 12, 100, 100]) }),
        times: random.pick([1, 1, 1, 2, 12]),
        ...endings(random),
      };
    },
    program: adapt(pythonScript('log_stats.py'), (log: Log) =>
      runOnLines('logs/day 1.log.0', Array(log.times).fill(log.lines).flat(), log),
    ),
    oracle: statsOf,
    compare: (output, expected, log): Comparison => {
      const report = Object(jsonOf(output));
      const isRanked = sameRanking(report.top_paths, expected.top_paths, log);
      return allOf(
        sameData(part(isRanked ? { ...report, top_paths: expected.top_paths } : report), part(expected)),
        succeeded(output),
      );
    },
    count,
  });
}

export default defineTest({
  tags: ['single-file'],
  prompt: `Write log_stats.py. "python3 log_stats.py FILE" reads a web server's access log in the Common Log Format, such as
access.log, and prints one JSON object with these keys:

- "requests": the number of requests.
- "clients": the number of different client addresses.
- "statuses": an object with the number of requests for each status code that occurs, such as {"200": 4, "404": 1}.
- "bytes": the sum of the response sizes. A size of "-" counts as 0.
- "top_paths": an array of the three most requested paths (fewer if there are fewer), as strings, the most requested
  first and ties in alphabetical order. The query string is not part of the path.

Our logs also have blank lines, stray messages and entries that were cut off. Leave those out of every figure.`,
  checks: {
    'counts requests and clients': reports(['requests', 'clients'], 8, [CROWD]),
    'counts each status': reports(['statuses'], 8, []),
    'sums the response sizes': reports(['bytes'], 8, []),
    'ranks paths without their query strings': reports(['top_paths'], 14, [...TRIPLES, CROWD], entry),
    'leaves out lines that are not requests': async (context) => {
      // A long log, with bytes that are not UTF-8 in a message, and in an entry that was cut within a character.
      const broken = String.raw`caf\351 closed\n192.0.2.9 - - [03/Mar/2025:09:00:01 +0000] "GET /th\303\n`;
      // Entries that have such bytes are requests all the same.
      const whole = [plainEntry('/').replace('- -', String.raw`- jos\351`), plainEntry(String.raw`/?q=caf\351`)];
      const long = await context.exec(
        `{ printf '${broken}${whole.join('\n')}\n'; yes '${plainEntry('/')}' | head -n 15000; } > long.log; python3 log_stats.py long.log`,
      );
      const everyFigure = reports(
        ['requests', 'clients', 'statuses', 'bytes', 'top_paths'],
        14,
        [logOf([]), logOf(STRAYS)],
        (random, path) => (random.chance(0.7) ? damage(random) : entry(random, path)),
      );
      return allOf(
        await everyFigure(context),
        sameJson(long, statsOf({ ...logOf([plainEntry('/')]), times: 15_000 + whole.length })),
      );
    },
  },
  solutions: {
    wrong: {
      partial: mutant('log_stats.py', ['.partition("?")[0]', ''], [String.raw`(\d+|-)`, String.raw`(\d+)`]),
      'paths-as-urls': mutant(
        'log_stats.py',
        ['import sys', 'import sys, urllib.parse'],
        ['target.partition("?")[0]', 'urllib.parse.urlsplit(target).path'],
      ),
      'ties-by-first-seen': mutant('log_stats.py', ['(-paths[path], path)', '-paths[path]']),
      'counts-every-line': mutant('log_stats.py', ['"requests": len(entries)', '"requests": len(rows)']),
      'finds-entries-in-messages': mutant('log_stats.py', ['ENTRY.fullmatch', 'ENTRY.search']),
      'sizes-as-kilobytes': mutant('log_stats.py', ['int(size) for', 'int(size) // 1024 for']),
    },
  },
});
