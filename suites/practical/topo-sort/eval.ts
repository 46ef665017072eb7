import {
  allOf,
  type CommandOutput,
  type CommandRun,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  jsonOf,
  pythonScript,
  type Random,
  verdict,
} from 'evalfarm';
import { onEach } from '../../inputs.ts';
import { mutant } from '../../support.ts';
import { adapt } from '../inputs.ts';

type Graph = Record<string, string[]>;
type Output = Omit<CommandOutput, 'files'>;
type Judge = (output: Output, graph: Graph) => Comparison;

const NAMES = [
  ...['app', 'App', ' app', './app', 'app/', 'app.o', 'a', 'p', '', '*', '-v', '#note', '_private', '$schema'],
  ...['my docs', 'a,p', 'a -> p', 'a"b', "it's", 'C:\\new', 'a\np', 'thème', 'the\u0300me', '🙂'],
  ...['10', '9', '09', '0', 'null', '/usr/lib/libz.a', '//lib:z', '@repo', '!keep', '~/app'],
  ...['order', 'cycle', 'all', 'root', '__root__', 'targets', 'needs', 'deps', 'dependencies', 'graph'],
];
const CHAIN_LENGTH = 9000;
const BUILD_ORDER = pythonScript('build_order.py');

/** The list that the program prints under this key. Throws if there is none, or the exit status does not fit it. */
function plan(output: Output, key: 'order' | 'cycle'): string[] {
  const printed = Object(jsonOf(output));
  const list: unknown = printed[key];
  if (!Array.isArray(list)) throw new Error(`expected a list under "${key}", got ${output.stdout.slice(0, 200)}`);
  if (printed.order && printed.cycle) throw new Error('it printed both an order and a cycle');
  const status = key === 'order' ? 0 : 1;
  if (output.exitCode !== status) throw new Error(`expected exit status ${status}, got ${output.exitCode}`);
  if (new Set(list).size < list.length) throw new Error(`the ${key} names a target twice`);
  return list;
}

const isOrder: Judge = (output, graph) => {
  const order = plan(output, 'order');
  const place = new Map(order.map((target, index) => [target, index]));
  const targets = new Set(Object.entries(graph).flat(2));
  return allOf(
    ...[...targets].map((target) => verdict(place.has(target), `the order lacks ${target}`)),
    ...order.map((target) => verdict(targets.has(target), `${target} is not a target`)),
    ...Object.entries(graph).flatMap(([target, needs]) =>
      needs.map((need) =>
        verdict(Number(place.get(need)) < Number(place.get(target)), `${target} comes before ${need}, which it needs`),
      ),
    ),
  );
};

const isCycle: Judge = (output, graph) => {
  const cycle = plan(output, 'cycle');
  const after = (index: number): string => cycle[(index + 1) % cycle.length] ?? '';
  const gap = cycle.findIndex((target, index) => !graph[target]?.includes(after(index)));
  return allOf(
    verdict(cycle.length > 0, 'the cycle is empty'),
    verdict(gap < 0, `in the cycle, ${cycle[gap]} does not need ${after(gap)}`),
  );
};

/** A target needs only those before it in a hidden order, and may name one twice. */
function acyclic({ shuffle, int, list, pick }: Random, least = 0): Graph {
  const names = shuffle(NAMES).slice(0, int(least, pick([Math.max(least, 6), NAMES.length, NAMES.length])));
  const most = pick([1, 3, 3, 20]);
  const needs = (index: number): string[] => list(() => pick(names.slice(0, index)), { max: index && most });
  return Object.fromEntries(shuffle(names.map((name, index) => [name, needs(index)])));
}

function withoutLeaves(graph: Graph): Graph {
  const needed = Object.values(graph).flat();
  return Object.fromEntries(
    Object.entries(graph).filter(([name, needs]) => needs.length > 0 || !needed.includes(name)),
  );
}

/** The cycles may lie apart, touch or cross, and other targets lead into and out of them. */
function withCycles(random: Random, length: number): Graph {
  const graph = acyclic(random, length);
  for (let left = random.pick([1, 1, 2, 3]); left > 0; left--) {
    const cycle = random.shuffle(Object.keys(graph)).slice(0, length);
    for (const [index, name] of cycle.entries())
      graph[name] = random.shuffle([...(graph[name] ?? []), cycle[(index + 1) % length] ?? name]);
  }
  return random.chance() ? withoutLeaves(graph) : graph;
}

function runOf(graph: Graph): CommandRun {
  const indent = Object.keys(graph).length % 2;
  return { args: ['my plans/Graph'], files: { 'my plans/Graph': JSON.stringify(graph, null, indent) } };
}

function plans(judge: Judge, count: number, input: (random: Random) => Graph): GeneratedCheck {
  // Many answers are right, so the judge works from the graph.
  return generated({ input, program: adapt(BUILD_ORDER, runOf), oracle: (graph) => graph, compare: judge, count });
}

/** Each shape gives the numbers of the steps that a step needs. */
function plansChains(judge: Judge, shapes: Record<string, (step: number) => number[]>): GeneratedCheck {
  const graphOf = (shape: string): Graph =>
    Object.fromEntries(
      Array.from({ length: CHAIN_LENGTH }, (_, step) => [
        `s${step}`,
        (shapes[shape]?.(step) ?? []).filter((need) => need >= 0).map((need) => `s${need}`),
      ]),
    );
  return onEach(Object.keys(shapes), {
    program: adapt(BUILD_ORDER, (shape: string) => runOf(graphOf(shape))),
    oracle: graphOf,
    compare: judge,
    timeoutMs: 60_000,
  });
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `Write build_order.py, with only the Python standard library. "python3 build_order.py FILE" reads a JSON object
like targets.json, which maps each build target to the targets that it needs. A name that appears only in those lists is
a target too, and needs nothing.

- If everything can be built, print {"order": [...]} as JSON and exit with 0. The order holds each target once, after
  all that it needs. Any such order will do.
- If there is a cycle, print {"cycle": [...]} and exit with 1. List the targets of one cycle and no others, each once,
  so that each needs the next and the last needs the first. A target that needs itself is a cycle of one.

Our generated files have chains that are several thousand targets long.`,
  checks: {
    'puts each target after what it needs': plans(isOrder, 30, (random) =>
      random.chance(0.3) ? random.pick<Graph>([{}, { app: [] }, { a: [], p: [] }]) : acyclic(random),
    ),
    'includes targets that are only needed': plans(isOrder, 16, (random) => withoutLeaves(acyclic(random, 2))),
    'names just the targets of a cycle, in order': plans(isCycle, 40, (random) =>
      withCycles(random, random.int(2, random.pick([6, 6, 6, NAMES.length]))),
    ),
    'a target that needs itself is a cycle': plans(isCycle, 16, (random) =>
      random.chance(0.2) ? random.pick<Graph>([{ app: ['app'] }, { '': [''] }]) : withCycles(random, 1),
    ),
    // One chain runs each way, so that a walk in either direction goes the whole depth.
    'orders a very long chain': plansChains(isOrder, {
      'a long chain, listed from its top': (step) => [step + 1],
      'a long chain with too many ways through it to walk them all': (step) => [step - 1, step - 2],
    }),
    'finds a cycle in a very long chain': plansChains(isCycle, {
      'a long ring': (step) => [(step + 1) % CHAIN_LENGTH],
      'a long chain with many ways into and out of a cycle': (step) => [
        step + 1,
        step + 2,
        ...(step === CHAIN_LENGTH - 100 ? [step - 2] : []),
      ],
    }),
  },
  equivalentMutants: [
    {
      file: 'build_order.py',
      from: 'sys.exit(1)',
      to: 'pass',
      reason:
        'The next line then raises, so it still prints just the cycle and exits with 1. The prompt leaves stderr open.',
    },
  ],
  solutions: {
    wrong: {
      'cycle-backwards': mutant('build_order.py', ['[:0:-1]', '[1:]']),
      'order-backwards': mutant('build_order.py', ['.static_order())', '.static_order())[::-1]']),
      'only-keys': mutant('build_order.py', [
        '{"order": order}',
        '{"order": [name for name in order if name in graph]}',
      ]),
      'drops-the-empty-name': mutant('build_order.py', [
        'list(TopologicalSorter(graph).static_order())',
        'list(filter(None, TopologicalSorter(graph).static_order()))',
      ]),
      'cycle-exits-0': mutant('build_order.py', ['sys.exit(1)', 'sys.exit(0)']),
    },
  },
});
