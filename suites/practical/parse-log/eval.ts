import { type CheckContext, type Comparison, defineTest, jsonOf, sameData } from 'evalfarm';
import { mutant } from '../../support.ts';

/** Compares only the given keys of the report, so that each check stands alone. */
async function reports({ exec }: CheckContext, log: string, expected: Record<string, unknown>): Promise<Comparison> {
  const report = Object(jsonOf(await exec(`python3 log_stats.py logs/${log}`)));
  return sameData(Object.fromEntries(Object.keys(expected).map((key) => [key, report[key]])), expected);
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
    'counts requests and clients': (context) => reports(context, 'day.log', { requests: 12, clients: 5 }),
    'counts each status': (context) =>
      reports(context, 'day.log', { statuses: { 200: 6, 201: 1, 304: 2, 404: 2, 503: 1 } }),
    'sums the response sizes': (context) => reports(context, 'day.log', { bytes: 11204 }),
    'ranks paths without their query strings': (context) =>
      reports(context, 'day.log', { top_paths: ['/search', '/cart', '/help'] }),
    'leaves out lines that are not requests': (context) =>
      reports(context, 'damaged.log', {
        requests: 3,
        clients: 2,
        statuses: { 200: 2, 500: 1 },
        bytes: 750,
        top_paths: ['/feed', '/upload'],
      }),
  },
  solutions: {
    wrong: {
      partial: mutant('log_stats.py', ['.partition("?")[0]', ''], [String.raw`(\d+|-)`, String.raw`(\d+)`]),
      'ties-by-first-seen': mutant('log_stats.py', ['(-paths[path], path)', '-paths[path]']),
      'counts-every-line': mutant('log_stats.py', ['"requests": len(entries)', '"requests": len(rows)']),
    },
  },
});
