import {
  allOf,
  type CheckContext,
  type CommandOutput,
  type Comparison,
  defineTest,
  type GeneratedCheck,
  generated,
  jsonOf,
  pythonScript,
  type Random,
  verdict,
} from 'evalfarm';
import { mutant } from '../../support.ts';
import { adapt } from '../inputs.ts';

type Graph = Record<string, string[]>;
type Output = Omit<CommandOutput, 'files'>;
type Judge = (output: Output, graph: Graph) => Comparison;

const NAMES = ['app', 'App', 'core', 'lib/core.o', 'my docs', 'thème', 'a"b', "it's", '10', '9', 'order', 'cycle'];
const CHAIN_LENGTH = 6000;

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
  const names = shuffle(NAMES).slice(0, int(least, NAMES.length));
  const needs = (index: number): string[] => list(() => pick(names.slice(0, index)), { max: Math.min(index, 3) });
  return Object.fromEntries(shuffle(names.map((name, index) => [name, needs(index)])));
}

function withoutLeaves(graph: Graph): Graph {
  const needed = Object.values(graph).flat();
  return Object.fromEntries(
    Object.entries(graph).filter(([name, needs]) => needs.length > 0 || !needed.includes(name)),
  );
}

function withCycle(random: Random, length: number): Graph {
  const graph = acyclic(random, length);
  const cycle = random.shuffle(Object.keys(graph)).slice(0, length);
  for (const [index, name] of cycle.entries())
    graph[name] = random.shuffle([...(graph[name] ?? []), cycle[(index + 1) % length] ?? name]);
  return random.chance() ? withoutLeaves(graph) : graph;
}

function plans(judge: Judge, count: number, input: (random: Random) => Graph): GeneratedCheck {
  return generated({
    input,
    program: adapt(pythonScript('build_order.py'), (graph: Graph) => ({
      args: ['graph.json'],
      files: { 'graph.json': JSON.stringify(graph) },
    })),
    // Many answers are right, so the judge works from the graph.
    oracle: (graph) => graph,
    compare: judge,
    count,
  });
}

/** `needs` gives the numbers of the steps that a step needs. */
async function plansChain(
  { write, exec }: CheckContext,
  judge: Judge,
  needs: (step: number) => number[],
): Promise<Comparison> {
  // Listed from the middle, so that a walk in either direction goes deep.
  const steps = Array.from({ length: CHAIN_LENGTH }, (_, index) => (index + CHAIN_LENGTH / 2) % CHAIN_LENGTH);
  const graph = Object.fromEntries(steps.map((step) => [`step${step}`, needs(step).map((need) => `step${need}`)]));
  await write('graph.json', JSON.stringify(graph));
  return judge(await exec('python3 build_order.py graph.json'), graph);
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
    'puts each target after what it needs': plans(isOrder, 24, acyclic),
    'includes targets that are only needed': plans(isOrder, 14, (random) => withoutLeaves(acyclic(random, 3))),
    'names just the targets of a cycle, in order': plans(isCycle, 30, (random) => withCycle(random, random.int(2, 5))),
    'a target that needs itself is a cycle': plans(isCycle, 12, (random) => withCycle(random, 1)),
    'orders a very long chain': async (context) =>
      allOf(
        await plansChain(context, isOrder, (step) => (step < CHAIN_LENGTH - 1 ? [step + 1] : [])),
        // There are too many ways through this one to walk them all.
        await plansChain(context, isOrder, (step) => [step - 1, step - 2].filter((need) => need >= 0)),
      ),
    'finds a cycle in a very long chain': async (context) =>
      allOf(
        await plansChain(context, isCycle, (step) => [(step + 1) % CHAIN_LENGTH]),
        await plansChain(context, isCycle, (step) => [step > 0 ? step - 1 : 2]),
      ),
  },
  solutions: {
    wrong: {
      'cycle-backwards': mutant('build_order.py', ['[:0:-1]', '[1:]']),
      'order-backwards': mutant('build_order.py', ['.static_order())', '.static_order())[::-1]']),
      'only-keys': mutant('build_order.py', [
        '{"order": order}',
        '{"order": [name for name in order if name in graph]}',
      ]),
      'cycle-exits-0': mutant('build_order.py', ['sys.exit(1)', 'sys.exit(0)']),
    },
  },
});
