import { type Check, defineTest, evalNode, type Verdict, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';
import { BATCHING, CACHING, CANCELLING, CHANGING, GATHERING, RETRYING, type Scenario } from './scenarios.ts';

const LOADER = 'src/loader.js';

type Step = { action: string; expected: string[] };

function stepsOf(script: string): Step[] {
  return script.split(/[;\n]/).map((step) => {
    const [action = '', events] = step.trim().split(' > ');
    return { action, expected: events?.split(', ') ?? [] };
  });
}

/** The events of one step may come in any order. */
function judge(steps: Step[], seen: string[][] = []): Verdict {
  const text = (events: string[] = []): string => events.toSorted().join(', ') || 'nothing';
  const at = steps.findIndex(({ expected }, index) => !seen[index] || text(expected) !== text(seen[index]));
  const played = steps.slice(0, at + 1).map(({ action }) => action);
  return verdict(at < 0, `expected ${text(steps[at]?.expected)}, got ${text(seen[at])}, after: ${played.join('; ')}`);
}

/** Only the actions go into the container. */
function played(scenarios: Record<string, Scenario>): Check {
  const all = Object.entries(scenarios).map(([name, [script, settings]]) => ({
    name,
    settings,
    steps: stepsOf(script),
  }));
  const inputs = all.map(({ settings = {}, steps }) => [settings, steps.map(({ action }) => action)]);
  return {
    group: async (context) => {
      const seen = (await evalNode(
        context,
        `const { play } = await load('./grading-probe.js'), seen = [];
        for (const input of ${JSON.stringify(inputs)}) seen.push(await play(...input));
        return seen;`,
      )) as string[][][];
      return Object.fromEntries(all.map(({ name, steps }, index) => [name, judge(steps, seen[index])]));
    },
  };
}

export default defineTest({
  tags: ['javascript', 'concurrency'],
  prompt: `Users of our site see old profiles just after saving them, one closed tab fails other people's pages, and the
profile service says that we flood it when it is down. The cause is src/loader.js, which also lacks getAll. Make it keep
every promise in README.md, in whatever order calls, answers, aborts and timers come. Where the README is silent,
keep what the code does today.

Take all time and timers from the option "clock", and do not poll: we test with a scripted clock and transport. Leave
src/defaults.js, src/errors.js and package.json as they are, and use no packages.`,
  fixtures: ['package.json', 'src/defaults.js', 'src/errors.js'],
  limits: { timeout: '30m', maxTurns: 100 },
  checks: {
    'batches loads': played(BATCHING),
    cancels: played(CANCELLING),
    retries: played(RETRYING),
    caches: played(CACHING),
    'gets several keys at once': played(GATHERING),
    'follows changes and closes': played(CHANGING),
  },
  solutions: {
    wrong: {
      'hard-coded': `sed -i 's/resolve, backoffMs/resolve, 100/' ${LOADER}`,
      'frees-aborted-slots': mutant(LOADER, ['requests.size < settings', 'liveRequests().length < settings']),
      'ages-from-the-answer': mutant(LOADER, [
        'answer.get(load.key), request.sent',
        'answer.get(load.key), clock.now()',
      ]),
      'heeds-aborted-requests': mutant(LOADER, ['!signal.aborted && ', '']),
      'shares-put-values': mutant(LOADER, ['learn(key, structuredClone(value),', 'learn(key, value,']),
      'keeps-invalidated-values': mutant(LOADER, ['        values.delete(key);\n', '']),
      'closes-at-once': mutant(LOADER, ['closed && requests.size === 0', 'closed']),
    },
  },
});
