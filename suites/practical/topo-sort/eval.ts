import { allOf, type CheckContext, type Comparison, defineTest, jsonOf, verdict } from 'evalfarm';
import { mutant } from '../../support.ts';

type Graph = Record<string, string[]>;

/** The list that the program prints under this key. Throws if there is none, or the exit status does not fit it. */
async function plan({ write, exec }: CheckContext, graph: Graph, key: 'order' | 'cycle'): Promise<string[]> {
  await write('graph.json', JSON.stringify(graph));
  const result = await exec('python3 build_order.py graph.json');
  const list: unknown = Object(jsonOf(result))[key];
  if (!Array.isArray(list)) throw new Error(`expected a list under "${key}", got ${result.stdout.slice(0, 200)}`);
  const status = key === 'order' ? 0 : 1;
  if (result.exitCode !== status) throw new Error(`expected exit status ${status}, got ${result.exitCode}`);
  if (new Set(list).size < list.length) throw new Error(`the ${key} names a target twice`);
  return list;
}

async function orders(context: CheckContext, graph: Graph): Promise<Comparison> {
  const order = await plan(context, graph, 'order');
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
}

async function findsCycle(context: CheckContext, graph: Graph): Promise<Comparison> {
  const cycle = await plan(context, graph, 'cycle');
  return allOf(
    verdict(cycle.length > 0, 'the cycle is empty'),
    ...cycle.map((target, index) => {
      const next = cycle[(index + 1) % cycle.length] ?? '';
      return verdict(graph[target]?.includes(next) ?? false, `in ${cycle.join(', ')}: ${target} does not need ${next}`);
    }),
  );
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
    'puts each target after what it needs': (context) =>
      orders(context, {
        archive: ['server', 'client'],
        client: ['schema', 'theme'],
        lint: [],
        schema: ['tools'],
        server: ['tools', 'schema'],
        theme: [],
        tools: [],
      }),
    'includes targets that are only needed': (context) =>
      orders(context, { bundle: ['icons', 'styles'], styles: ['palette', 'icons'] }),
    'names just the targets of a cycle, in order': (context) =>
      findsCycle(context, {
        release: ['parser'],
        parser: ['util', 'tokens'],
        grammar: ['parser'],
        util: [],
        tokens: ['macros'],
        macros: ['grammar', 'util'],
      }),
    'a target that needs itself is a cycle': (context) =>
      findsCycle(context, { image: ['compiler'], compiler: ['headers', 'compiler'], headers: [] }),
    'orders a very long chain': (context) => {
      const length = 4000;
      // Listed from the middle, so that a walk in either direction goes deep.
      const steps = Array.from({ length }, (_, index) => (index + length / 2) % length);
      return orders(context, Object.fromEntries(steps.map((n) => [`step${n}`, n > 0 ? [`step${n - 1}`] : []])));
    },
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
