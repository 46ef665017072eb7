import { defineTest, type GeneratedCheck, generated, jsonOf, pythonScript, type Random, sameData } from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt, ascending, type Endings, endings, groupBy, runOnLines } from '../inputs.ts';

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
];
const USERS = ['- -', '- -', '- user7', 'ident j.doe@example.com'];
const TIMES = ['14/Apr/2025:10:00:00 +0200', '01/Dec/2024:23:59:59 -0530', '29/Feb/2024:00:00:00 +0000'];
const METHODS = ['GET', 'GET', 'POST', 'HEAD', 'PUT', 'DELETE', 'OPTIONS', 'PATCH', 'TRACE', 'PROPFIND'];
/** Their order is the same whether or not case counts. */
const PATHS = [
  '/news',
  '/',
  '/cart',
  '/cart/',
  '/cart/500',
  '/help/FAQ',
  '/index.html',
  '/my%20list',
  '/search',
  '/view;v=2',
  '/favicon.ico',
];
const QUERIES = ['', '', '?q=lamp', '?', '?next=/cart?page=2', '?a[]=1&b=-'];
const STATUSES = [200, 200, 404, 101, 201, 204, 301, 304, 400, 499, 500, 503];
const SIZES = ['1500', '-', '0', '7', '404', '5000000000'];
const STRAYS = [
  '',
  '  ',
  'server starting',
  'café closed – retrying',
  'warning: worker 3 was slow to answer and is restarted after 200 500',
  '203.0.113.9 closed the connection',
  'retry of "GET /news HTTP/1.1" 200 15',
  '[14/Apr/2025:10:00:00 +0200] [error] disk full',
];
const ENTRY = /^(\S+) \S+ \S+ \[[^\]]+\] "\S+ ([^\s?]+)\S* \S+" (\d{3}) (\d+|-)$/;

function entry({ pick }: Random): string {
  const request = `${pick(METHODS)} ${pick(PATHS)}${pick(QUERIES)} HTTP/${pick(['1.1', '1.0', '2.0'])}`;
  return `${pick(CLIENTS)} ${pick(USERS)} [${pick(TIMES)}] "${request}" ${pick(STATUSES)} ${pick(SIZES)}`;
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
  ]);
}

function statsOf({ lines, times }: Log): Record<string, unknown> {
  const entries = lines.map((line) => ENTRY.exec(line)).filter((match) => match !== null);
  const tally = (group: number): [string, number][] =>
    groupBy(entries, (match) => `${match[group]}`).map(([value, { length }]) => [value, length * times]);
  return {
    requests: entries.length * times,
    clients: tally(1).length,
    statuses: Object.fromEntries(tally(3)),
    bytes: entries.reduce((sum, match) => sum + (Number(match[4]) || 0), 0) * times,
    top_paths: tally(2)
      .sort(([a, aCount], [b, bCount]) => bCount - aCount || ascending(a, b))
      .slice(0, 3)
      .map(([path]) => path),
  };
}

/** Compares only the given keys of the report, so that each check stands alone. */
function reports(keys: string[], count: number, line = entry): GeneratedCheck {
  const part = (report: unknown): object => Object.fromEntries(keys.map((key) => [key, Object(report)[key]]));
  return generated({
    input: (random): Log => ({
      lines: random.list(() => line(random), { max: random.pick([2, 12, 60]) }),
      times: random.pick([1, 1, 1, 2, 60]),
      ...endings(random),
    }),
    program: adapt(pythonScript('log_stats.py'), (log: Log) =>
      runOnLines('logs/day.log', Array(log.times).fill(log.lines).flat(), log),
    ),
    oracle: statsOf,
    compare: (output, expected) => sameData(part(jsonOf(output)), part(expected)),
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
    'counts requests and clients': reports(['requests', 'clients'], 12),
    'counts each status': reports(['statuses'], 12),
    'sums the response sizes': reports(['bytes'], 12),
    'ranks paths without their query strings': reports(['top_paths'], 30),
    'leaves out lines that are not requests': reports(
      ['requests', 'clients', 'statuses', 'bytes', 'top_paths'],
      24,
      (random) => (random.chance(0.7) ? damage(random) : entry(random)),
    ),
  },
  solutions: {
    wrong: {
      partial: mutant('log_stats.py', ['.partition("?")[0]', ''], [String.raw`(\d+|-)`, String.raw`(\d+)`]),
      'ties-by-first-seen': mutant('log_stats.py', ['(-paths[path], path)', '-paths[path]']),
      'counts-every-line': mutant('log_stats.py', ['"requests": len(entries)', '"requests": len(rows)']),
      'finds-entries-in-messages': mutant('log_stats.py', ['ENTRY.fullmatch', 'ENTRY.search']),
      'sizes-as-kilobytes': mutant('log_stats.py', ['int(size) for', 'int(size) // 1024 for']),
    },
  },
});
